"""`python -m studies accuracy` prints the tables of docs/accuracy.md."""

import argparse
import sys
from pathlib import Path

from earwitness import Detector, InputError, tables
from earwitness.model import DEFAULT
from studies.accuracy import Accuracy

parser = argparse.ArgumentParser(prog="python -m studies", description=__doc__)
parser.add_argument("study", choices=["accuracy"])
for split, use in (("train", "fits the baselines"), ("dev", "calibrates the baselines"), ("test", "is measured")):
    parser.add_argument(f"--{split}", type=Path, required=True, metavar="MANIFEST", help=use)
parser.add_argument("--model", default=DEFAULT, metavar="NAME_OR_DIR")
parser.add_argument("--cache", type=Path, default=Path("runs/cache"), metavar="DIR", help="default: %(default)s")
args = parser.parse_args()
try:
    for title, table in Accuracy(
        Detector(args.model, threads=1), args.train, args.dev, args.test, args.cache
    ).sections():
        print(f"## {title}\n\n{tables.as_text(table)}\n", flush=True)
except InputError as error:
    sys.exit(f"studies: {error}")
