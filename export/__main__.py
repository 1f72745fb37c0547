"""`python -m export` turns a trained detector, or any PyTorch module, into a model folder."""

import argparse
import sys
from pathlib import Path

from earwitness.errors import InputError
from export.folder import export

parser = argparse.ArgumentParser(prog="python -m export", description=__doc__)
parser.add_argument("source", help="the folder that `python -m training fit` wrote, or FILE.py:FUNCTION")
parser.add_argument("folder", type=Path, help="the model folder to write")
parser.add_argument(
    "--test", type=Path, metavar="MANIFEST", help="labelled clips for the figures in the card and the page"
)
args = parser.parse_args()
try:
    export(args.source, args.folder, args.test)
except (InputError, OSError) as error:
    sys.exit(f"export: {error}")
print(f"Wrote {args.folder}")
