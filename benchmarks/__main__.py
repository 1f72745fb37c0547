"""`python -m benchmarks` prints the tables of docs/speed.md. Run nothing else meanwhile."""

import argparse
from pathlib import Path

from benchmarks import inputs, native, page
from earwitness import tables

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", choices=["page", "python"])
parser.add_argument("--cache", type=Path, default=Path("runs/benchmarks"), metavar="DIR", help="default: %(default)s")
args = parser.parse_args()
jobs = inputs.jobs(args.cache)
if args.only != "python":
    print(
        tables.as_text([["In the page", "Time", "Notes"], *page.measure(jobs, inputs.baselines(args.cache))]),
        end="\n\n",
        flush=True,
    )
if args.only != "page":
    print(tables.as_text([["In Python", "Time", "Notes"], *native.measure(jobs)]))
