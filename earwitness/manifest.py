"""Lists of clips: a table with `path` and `label`, or a folder."""

import csv
import io
import os
from dataclasses import dataclass, field
from pathlib import Path

from earwitness.errors import InputError

LABELS = {
    **dict.fromkeys(("real", "human", "bonafide", "bona-fide", "bona fide", "genuine"), False),
    **dict.fromkeys(("fake", "ai", "spoof", "synthetic"), True),
}
SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Clip:
    path: Path
    fake: bool
    columns: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, column: str) -> str:
        return self.columns.get(column, "")


def files_in(folder: Path) -> list[Path]:
    """Every file below `folder`, sorted, without hidden files and folders."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def read_manifest(path: str | Path) -> list[Clip]:
    """The labelled clips of a table, or of a folder that holds `real/` and `fake/`."""
    path = Path(path)
    try:
        clips = _read_folders(path) if path.is_dir() else _read_table(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path}: not a UTF-8 table; save it as “CSV UTF-8”") from error
    if not clips:
        raise InputError(f"{path}: no clips; give a table of path and label, or a folder with real/ and fake/")
    return clips


def _read_folders(root: Path) -> list[Clip]:
    folders = [folder for folder in sorted(root.iterdir()) if folder.name.lower() in LABELS]
    return [Clip(file, LABELS[folder.name.lower()]) for folder in folders for file in files_in(folder)]


def _read_table(path: Path) -> list[Clip]:
    text = path.read_text(encoding="utf-8-sig")
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for row in reader:
            header = [cell.strip().lower() for cell in row]
            if {"path", "label"} <= set(header):
                if repeated := [name for name in header if name and header.count(name) > 1]:
                    raise InputError(f"{path}: two columns are named “{repeated[0]}”")
                rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
                return [
                    _clip(path, line, header, cells)
                    for line, cells in rows
                    if any(cells) and [cell.lower() for cell in cells] != header
                ]
    raise InputError(f"{path}: no header row with the columns path and label")


def _clip(table: Path, line: int, header: list[str], cells: list[str]) -> Clip:
    if any(cells[len(header) :]):
        raise InputError(f"{table}, line {line}: more cells than columns; quote cells that hold the separator")
    columns = {name: cell for name, cell in zip(header, cells, strict=False) if name}
    path, label = columns.pop("path", ""), columns.pop("label", "")
    if not path:
        raise InputError(f"{table}, line {line}: no path")
    if label.lower() not in LABELS:
        raise InputError(f"{table}, line {line}: the label is “{label}”; write real or fake")
    return Clip(table.parent / path.replace("\\", "/"), LABELS[label.lower()], columns)
