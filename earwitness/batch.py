"""The `check` command: many files, on all cores, with the results in input order."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from earwitness import terminal
from earwitness.detector import Detector
from earwitness.errors import InputError
from earwitness.manifest import files_in
from earwitness.result import Result

STDIN = "-"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

T = TypeVar("T")


def in_order(work: Callable[[int], T], count: int) -> Iterator[T]:
    """`work(0)`, `work(1)` and so on, done on all cores, with a progress bar."""
    pool = ThreadPoolExecutor(CORES)
    try:
        for done, value in enumerate(pool.map(work, range(count)), 1):
            terminal.show_progress(None)
            yield value
            terminal.show_progress(done / count)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        terminal.show_progress(None)


def _expanded(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        files = files_in(Path(path)) if path != STDIN and os.path.isdir(path) else []
        yield from map(str, files) if files else [path]


def _check(detector: Detector, path: str, progress: Callable[[float], None]) -> Result:
    if path == STDIN:
        import tempfile

        with tempfile.TemporaryFile() as file:  # MP4 cannot be read without seeking
            while file.tell() <= detector.settings["limits"]["bytes"] and (data := sys.stdin.buffer.read(1 << 20)):
                file.write(data)
            return replace(detector.check(file, progress=progress), path=path)
    if os.path.isdir(path):
        return Result(path, error=detector.settings["errors"]["no_files" if os.access(path, os.R_OK) else "unreadable"])
    return detector.check(path, progress=progress)


def check(paths: Sequence[str], model: str, as_json: bool, csv: Path | None, report: Path | None) -> int:
    files = list(_expanded(paths))
    if files.count(STDIN) > 1:
        raise InputError("standard input can be read only once")
    if csv and report and csv.resolve() == report.resolve():
        raise InputError(f"{csv}: the table and the report need a file each")
    if csv or report:
        from earwitness import saving  # it would cost every other check 4 ms

        for target in filter(None, (csv, report)):
            saving.check_target(target, files)
    detector = Detector(model, threads=max(1, CORES // len(files)))
    results: list[Result] = []
    stopped = False

    def work(i: int) -> Result:
        def progress(share: float) -> None:
            if stopped:  # by Ctrl-C, which reaches the main thread alone
                raise InterruptedError
            if i == len(results):
                terminal.show_progress((i + share) / len(files))

        return _check(detector, files[i], progress)

    try:
        for result in in_order(work, len(files)):
            if as_json:
                print(json.dumps(result.to_dict()), flush=True)
            elif not result.error:
                print(terminal.describe(result, detector.settings), flush=True)
            if result.error:
                print(f"{terminal.plain(result.path or '')}: {result.error}", file=sys.stderr)
            results.append(result)  # only now may the next file draw its progress
    finally:
        stopped = True
    if not as_json and not all(result.error for result in results):
        print(terminal.footer(detector.settings))
    if csv:
        saving.write_whole(csv, saving.as_csv(results))
    if report:
        saving.write_whole(report, saving.as_report(results, detector.settings, model))
    return int(any(result.error for result in results))
