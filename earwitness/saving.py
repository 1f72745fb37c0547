"""Results as files: a spreadsheet and a printable report. `web/save.js` writes the same from the page."""

import csv
import html
import io
import os
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from typing import Any

from earwitness.containers import check_whole
from earwitness.errors import AudioError, InputError
from earwitness.model import HOME
from earwitness.result import Result
from earwitness.terminal import band_of, clock, plain, sentences

COLUMNS = (
    *("path", "verdict", "llr", "probability", "reasons", "duration", "speech_duration", "channel"),
    *("codec", "sample_rate", "bandwidth", "sha256", "model", "model_sha256", "error"),
)


def check_target(target: Path, inputs: Iterable[str | Path]) -> None:
    """Refuses, before any work is done, a file that could not be written or that should not be."""
    if target.is_dir() or not os.access(target.parent, os.W_OK):
        raise InputError(f"{target}: cannot write a file there")
    if not target.exists():
        return
    if not target.is_file() or any(os.path.exists(path) and target.samefile(path) for path in inputs):
        raise InputError(f"{target}: this is an input or a device, and will not be overwritten")
    with target.open("rb") as file:
        try:
            is_recording = check_whole(file)
        except AudioError as error:
            is_recording = error.cause != "empty"
    if is_recording:
        raise InputError(f"{target}: this is a recording, and will not be overwritten")


def write_whole(target: Path, text: str) -> None:
    """An interrupted write leaves `target` as it was."""
    part = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        part.write_text(text, "utf-8", "backslashreplace", newline="")
        part.replace(target)
    finally:
        part.unlink(missing_ok=True)


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return " ".join(value)
    if isinstance(value, str):  # a spreadsheet would run text that starts like a formula
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + plain(value)
    return value


def as_csv(results: Sequence[Result]) -> str:
    text = io.StringIO()
    rows = ([_cell(getattr(result, column)) for column in COLUMNS] for result in results)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([COLUMNS, *rows])
    return "\ufeff" + text.getvalue()  # the mark tells Excel that this is UTF-8


def _fields(result: Result, settings: dict[str, Any], model: str) -> dict[str, Any]:
    path = result.path or ""
    if result.error:
        return {"path": path, "error": result.error}
    flagged = [f"{clock(s.start)}–{clock(s.end)}" for s in result.segments if band_of(s.llr, settings) == "ai"]
    return {
        **{name: "none" if value is None else value for name, value in result.to_dict().items()},
        "subject": settings["subject"],
        "title": settings["verdicts"][result.verdict]["title"],
        "sentences": " ".join(sentences(result, settings)),
        "flagged": ", ".join(flagged) or "none",
        "command": shlex.join(["earwitness", "check", "--model", model, "--", path]),
    }


def as_report(results: Sequence[Result], settings: dict[str, Any], model: str) -> str:
    """`model` is the name or folder that the reproducing command gives."""
    head, answered, failed, tail = (HOME / "web" / "report.html").read_text("utf-8").split("<!-- part -->")

    def fill(template: str, fields: dict[str, Any]) -> str:
        return Template(template).substitute({name: html.escape(plain(str(value))) for name, value in fields.items()})

    items = (fill(failed if result.error else answered, _fields(result, settings, model)) for result in results)
    return fill(head, settings["words"]) + "".join(items) + tail
