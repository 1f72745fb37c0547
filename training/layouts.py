"""Corpora as their makers publish them: ASVspoof 2019 LA, In-the-Wild and EnvSDD. Anything else is a manifest."""

import csv
from collections.abc import Iterator
from pathlib import Path

from earwitness.errors import InputError
from earwitness.manifest import LABELS, Clip, read_manifest

ASVSPOOF_PROTOCOLS = "ASVspoof2019_LA_cm_protocols"
ASVSPOOF_PARTS = {"train": ("train", "trn"), "dev": ("dev", "trl"), "test": ("eval", "trl")}
ENVSDD_USAGE = {"train": "train", "dev": "validation"}
ENVSDD_SEEN = ("TTA/audiogen", "TTA/audioldm1", "TTA/audioldm2", "ATA/audioldm1")  # each real clip has one fake of each


def _rows(table: Path) -> list[list[str]]:
    """Without the header: the makers' own scripts go by position."""
    with table.open(encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.reader(file) if any(row)][1:]


def _asvspoof(root: Path, split: str) -> Iterator[Clip]:
    part, kind = ASVSPOOF_PARTS[split]
    protocol = root / ASVSPOOF_PROTOCOLS / f"ASVspoof2019.LA.cm.{part}.{kind}.txt"
    for speaker, name, _, attack, label in filter(None, map(str.split, protocol.read_text().splitlines())):
        columns = {"source": "asvspoof2019", "corpus": "asvspoof2019", "matched": "1", "licence": "ODC-By-1.0"}
        columns |= {"generator": attack.strip("-"), "speaker": speaker}
        yield Clip(root / f"ASVspoof2019_LA_{part}" / "flac" / f"{name}.flac", LABELS[label], columns)


def _in_the_wild(root: Path, split: str) -> Iterator[Clip]:
    if split != "test":
        raise InputError(f"{root}: In-the-Wild has no {split} part; give it as the test set")
    for name, speaker, label in _rows(root / "meta.csv"):
        yield Clip(root / name, LABELS[label], {"corpus": "in-the-wild", "speaker": speaker})


def _envsdd(root: Path, split: str) -> Iterator[Clip]:
    """Track 2, the black box, is optional."""
    tables, audio = root / "metadata", root / "dataset"
    if split == "test":
        seen = {name.lower() for name in ENVSDD_SEEN}
        for track in ["1", "2"][: 1 + (audio / "test_track2").is_dir()]:
            for name, _, source, kind, generator, *_ in _rows(tables / f"test_track{track}.csv"):
                columns = {"source": source, "track": track}
                if kind != "real":
                    maker = f"{kind}/{generator}".lower()
                    columns |= {"generator": maker, "unseen": str(int(maker not in seen))}
                yield Clip(audio / f"test_track{track}" / name, kind != "real", columns)
        return
    for name, source, *_, usage in _rows(tables / "dev_track1.csv"):
        if usage == ENVSDD_USAGE[split]:
            yield Clip(audio / "dev_track1/real_audio" / source / name, False, {"source": source, "track": "1"})
            for maker in ENVSDD_SEEN:
                columns = {"source": source, "track": "1", "generator": maker.lower()}
                yield Clip(audio / "dev_track1/fake_audio" / maker / source / name, True, columns)
    for name, label, usage, *_ in _rows(tables / "dev_track2.csv") if (audio / "dev_track2").is_dir() else []:
        if usage == ENVSDD_USAGE[split]:
            yield Clip(audio / "dev_track2" / name, LABELS[label], {"track": "2"})


LAYOUTS = {ASVSPOOF_PROTOCOLS: _asvspoof, "meta.csv": _in_the_wild, "metadata/dev_track1.csv": _envsdd}  # by landmark


def read_split(path: Path, split: str) -> list[Clip]:
    """The `train`, `dev` or `test` part of a corpus in its official layout, or all of a manifest."""
    for landmark, read in LAYOUTS.items():
        if (path / landmark).exists():
            try:
                return list(read(path, split))
            except (OSError, KeyError, ValueError) as error:
                raise InputError(f"{path}: has {landmark}, but its {split} part cannot be read ({error})") from error
    return read_manifest(path)
