"""AMR through opencore-amr, as the page decodes it. FFmpeg's decoders give other samples, and refuse pauses."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import wasmtime
from numpy.typing import NDArray

from earwitness.containers import AMR_NB_BYTES, AMR_WB_BYTES
from earwitness.errors import AudioError

VENDOR = Path(__file__).with_name("vendor")


@cache
def _compiled() -> tuple[wasmtime.Engine, wasmtime.Module]:
    engine = wasmtime.Engine()
    return engine, wasmtime.Module.from_file(engine, VENDOR / "amr.wasm")


class AmrDecoder:
    def __init__(self, codec: str) -> None:
        """`codec` is amr_nb or amr_wb."""
        engine, module = _compiled()
        linker, self.store = wasmtime.Linker(engine), wasmtime.Store(engine)
        linker.define_unknown_imports_as_traps(module)  # it calls out only to abort
        exports = linker.instantiate(self.store, module).exports(self.store)
        names = json.loads((VENDOR / "amr.json").read_bytes())
        self.exports: dict[str, Any] = {name.removeprefix(f"{codec}_"): exports[short] for name, short in names.items()}
        self.sizes, self.rate = (AMR_NB_BYTES, 8_000) if codec == "amr_nb" else (AMR_WB_BYTES, 16_000)
        self._call("start")
        self.state, self.input, self.output = self._call("create"), self._call("malloc", 64), self._call("output")

    def _call(self, name: str, *arguments: int) -> Any:
        try:
            return self.exports[name](self.store, *arguments)
        except wasmtime.Trap as error:
            raise AudioError("damaged") from error

    def decode(self, packet: bytes) -> NDArray[np.float32]:
        """The samples of a packet's whole frames."""
        memory, samples, at = self.exports["memory"], bytearray(), 0
        while at < len(packet) and at + (size := self.sizes[packet[at] >> 3 & 15]) <= len(packet):
            memory.write(self.store, packet[at : at + size], self.input)
            count = self._call("decode", self.state, self.input, size)
            samples += memory.read(self.store, self.output, self.output + 4 * count)
            at += size
        return np.frombuffer(samples, np.float32)
