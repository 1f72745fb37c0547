"""A model is a folder: one ONNX graph, its settings and its card."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earwitness.errors import InputError

_PACKAGE = Path(__file__).parent
HOME = _PACKAGE if (_PACKAGE / "web").is_dir() else _PACKAGE.parent  # in a wheel, and in a checkout
DEFAULT, SOUND = "speech", "sound"  # the shipped models, each named after its subject
FORMAT = 1
GRAPH, SETTINGS, CARD = "model.onnx", "settings.json", "card.md"
SECTIONS = {"name", "sha256", "subject", "block", "constants", "limits", "verdicts", "reasons", "errors", "words"}


@dataclass(frozen=True)
class Model:
    folder: Path
    settings: dict[str, Any]

    @classmethod
    def find(cls, name_or_folder: str | os.PathLike[str] = DEFAULT) -> "Model":
        """A shipped model by its name, or any model by its folder. `./speech` is a folder, `speech` a name."""
        shipped = {path.parent.name: path.parent for path in (HOME / "models").glob(f"*/{SETTINGS}")}
        folder = shipped.get(name_or_folder) if isinstance(name_or_folder, str) else None
        folder = folder or Path(name_or_folder)
        if not ((folder / SETTINGS).is_file() and (folder / GRAPH).is_file()):
            names = ", ".join(sorted(shipped))
            raise InputError(
                f"{name_or_folder}: neither a shipped model ({names}) nor a folder with {GRAPH} and {SETTINGS}"
            )
        try:
            settings = json.loads((folder / SETTINGS).read_bytes())
        except ValueError as error:
            raise InputError(f"{folder / SETTINGS}: not JSON ({error})") from error
        if not isinstance(settings, dict) or settings.get("format") != FORMAT or SECTIONS - set(settings):
            raise InputError(f"{folder / SETTINGS}: not the settings of a model in format {FORMAT}")
        return cls(folder, settings)

    def graph(self) -> bytes:
        graph = (self.folder / GRAPH).read_bytes()
        if hashlib.sha256(graph).hexdigest() != self.settings["sha256"]:
            raise InputError(f"{self.folder / GRAPH}: not the graph that its settings describe")
        return graph


def settings_text(settings: dict[str, Any]) -> str:
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
