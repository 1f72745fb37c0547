"""`python -m export` turns a trained detector, or any PyTorch module, into a model folder."""

import argparse
import sys
from pathlib import Path

from earwitness.errors import InputError
from export.folder import export
from training.recipe import SUBJECTS

parser = argparse.ArgumentParser(prog="python -m export", description=__doc__)
parser.add_argument(
    "source", help="the folder that `python -m training fit` wrote, a study's .safetensors, or FILE.py:FUNCTION"
)
parser.add_argument("folder", type=Path, help="the model folder to write")
parser.add_argument(
    "--test", type=Path, metavar="MANIFEST", help="labelled clips for the figures in the card and the page"
)
parser.add_argument("--subject", choices=SUBJECTS, default=SUBJECTS[0], help="what a module's sentences speak of")
args = parser.parse_args()
try:
    export(args.source, args.folder, args.test, args.subject)
except (InputError, OSError) as error:
    sys.exit(f"export: {error}")
print(f"Wrote {args.folder}")
