"""`python -m parity` checks that PyTorch, onnxruntime and the page give the same answers."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from earwitness.errors import InputError
from earwitness.manifest import LABELS, files_in, read_manifest
from earwitness.model import DEFAULT, Model
from earwitness.saving import check_target, write_whole
from earwitness.site import site_files
from export.folder import load_reference
from parity.browser import chromium, served
from parity.clips import generate
from parity.report import as_junit, as_text, summarise
from parity.sides import LOOSE, STRICT, compare


def _clips(source: Path | None, scratch: Path) -> tuple[list[Path], dict[Path, bool]]:
    """The files, and the labels of those that have one."""
    if source and source.is_dir():
        paths = files_in(source)
        tops = {path: path.relative_to(source).parts[0].lower() for path in paths}
        return paths, {path: LABELS[top] for path, top in tops.items() if top in LABELS}
    clips = read_manifest(source) if source else generate(scratch)
    if missing := [clip.path for clip in clips if not clip.path.is_file()]:
        raise InputError(f"{missing[0]}: there is no such file")
    return [clip.path for clip in clips], {clip.path: clip.fake for clip in clips}


def run(args: argparse.Namespace, scratch: Path) -> bool:
    model = Model.find(args.model)
    paths, labels = _clips(args.clips, scratch)
    for target in filter(None, (args.json, args.junit)):
        check_target(target, [*paths, args.clips or scratch])
    reference = load_reference(model)
    with served(site_files(model)) as address, chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        report = summarise(compare(paths, model, reference, page, args.tolerance), labels, args.allow_empty)
    print(as_text(report))
    write_whole(args.json, json.dumps(report, indent=2) + "\n")
    if args.junit:
        write_whole(args.junit, as_junit(report))
    return bool(report["passed"])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m parity", description=__doc__)
    parser.add_argument(
        "clips", nargs="?", type=Path, metavar="CLIPS", help="a folder or manifest; default: generated speech"
    )
    parser.add_argument("--model", default=DEFAULT, metavar="DIR")
    parser.add_argument("--tolerance", type=float, help=f"default: {STRICT} for 16 kHz WAV, {LOOSE} for other files")
    parser.add_argument("--allow-empty", action="store_true", help="pass although some length groups have no clip")
    parser.add_argument("--json", type=Path, default=Path("parity.json"), metavar="FILE", help="default: %(default)s")
    parser.add_argument("--junit", type=Path, metavar="FILE")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if run(parser.parse_args(), Path(scratch)) else 1
    except InputError as error:
        print(f"parity: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
