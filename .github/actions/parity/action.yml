name: Earwitness parity
description: Exports a PyTorch detector to ONNX, and checks that PyTorch, onnxruntime and Chromium agree.
inputs:
  module:
    description: FILE.py:FUNCTION, where the function returns the module
    required: true
  clips:
    description: A folder or manifest; by default, generated speech
    default: ""
  tolerance:
    description: The largest difference allowed in log-likelihood ratio
    default: ""
  junit:
    description: Where to write the JUnit report
    default: parity.xml
runs:
  using: composite
  steps:
    - shell: bash
      run: pip install --extra-index-url https://download.pytorch.org/whl/cpu -e "$GITHUB_ACTION_PATH/../../..[lab]"
    - shell: bash
      env:
        MODULE: ${{ inputs.module }}
        CLIPS: ${{ inputs.clips }}
        TOLERANCE: ${{ inputs.tolerance }}
        JUNIT: ${{ inputs.junit }}
      run: bash "$GITHUB_ACTION_PATH/run"
