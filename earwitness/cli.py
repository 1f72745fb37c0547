"""The command line. Each command imports what it needs when it runs, so that `check` starts quickly."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from earwitness.errors import InputError
from earwitness.model import DEFAULT, Model
from earwitness.terminal import plain

PORT = 8750


def _check(args: argparse.Namespace) -> int:
    from earwitness.batch import check

    return check(args.paths, args.model, args.json, args.csv, args.report)


def _serve(args: argparse.Namespace) -> int:
    import threading
    import webbrowser

    from earwitness.site import HOST, make_server, site_files

    files = site_files(Model.find(args.model))
    try:
        server = make_server(files, args.port)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot serve on port {args.port} ({error}); choose another with --port") from error
    with server:
        address = f"http://{HOST}:{server.server_port}/"
        print(f"Earwitness is at {address} (Ctrl-C stops it)", flush=True)
        if sys.stdout.isatty() and not args.no_open:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
    return 0


def _site(args: argparse.Namespace) -> int:
    from earwitness.site import write_site

    write_site(Model.find(args.model), args.folder)
    print(f"Wrote the page to {plain(str(args.folder))}")
    return 0


def _evaluate(args: argparse.Namespace) -> int:
    from earwitness.evaluate import evaluate

    return evaluate(
        args.manifest, args.model, args.channel, args.by, args.cluster, args.asv_scores, args.json, args.report
    )


def _calibrate(args: argparse.Namespace) -> int:
    from earwitness.calibrate import calibrate

    return calibrate(args.manifest, args.model, args.folder)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="earwitness", description="Is this voice AI-generated? Checked on this machine."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.add_argument("--model", default=DEFAULT, metavar="NAME_OR_DIR", help="default: %(default)s")
        return added

    check = command("check", "check recordings")
    check.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input")
    check.add_argument("--json", action="store_true", help="print one JSON object a line")
    check.add_argument("--csv", type=Path, metavar="FILE", help="also write a table")
    check.add_argument("--report", type=Path, metavar="FILE", help="also write a printable HTML report")
    check.set_defaults(run=_check)

    serve = command("serve", "open the page, served to this machine alone")
    serve.add_argument(
        "--port", type=int, default=PORT, metavar="N", help="0 takes any free port; default: %(default)s"
    )
    serve.add_argument("--no-open", action="store_true", help="do not open a browser")
    serve.set_defaults(run=_serve)

    site = command("site", "write the page as static files for any host")
    site.add_argument("folder", type=Path, metavar="DIR")
    site.set_defaults(run=_site)

    labelled = "a table with the columns path and label, or a folder with real/ and fake/"
    evaluate = command("evaluate", "measure the detector on labelled clips")
    evaluate.add_argument("manifest", type=Path, metavar="MANIFEST", help=labelled)
    evaluate.add_argument("--json", action="store_true", help="print one JSON object")
    evaluate.add_argument("--report", type=Path, metavar="FILE", help="also write an HTML report with plots")
    evaluate.add_argument("--by", action="append", default=[], metavar="COLUMN", help="break down by it; repeatable")
    evaluate.add_argument("--cluster", metavar="COLUMN", help="what intervals resample; default: source, else speaker")
    evaluate.add_argument(
        "--channel", default="clean", metavar="NAME", help="send every clip through it first, such as phone"
    )
    evaluate.add_argument("--asv-scores", type=Path, metavar="FILE", help="speaker-verification scores, for min t-DCF")
    evaluate.set_defaults(run=_evaluate)

    calibrate = command("calibrate", "refit the calibration on labelled clips, into a new model folder")
    calibrate.add_argument("manifest", type=Path, metavar="MANIFEST", help=labelled)
    calibrate.add_argument("folder", type=Path, metavar="DIR")
    calibrate.set_defaults(run=_calibrate)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(args.run(args))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"earwitness: {plain(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def run() -> int:
    """As a process of its own."""
    gc.freeze()  # what the imports made lives to the end, and would be searched for cycles there
    return main()
