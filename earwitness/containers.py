"""Tells whether a file is whole. Decoders stop quietly where a file ends, and half a note must not pass for all of it.

`web/decode/integrity.js` applies the same rules in the page.
"""

import re
import struct
import zlib
from collections.abc import Callable
from typing import BinaryIO

from earwitness.errors import AudioError

STREAMED = 0x7FFF0000  # a WAV written to a pipe claims at least this many bytes
REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
MP3_KILOBITS = (  # layer III, for MPEG-2 and MPEG-1
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)
AMR_NB_BYTES = (13, 14, 16, 18, 20, 21, 27, 32, 6, 1, 1, 1, 1, 1, 1, 1)
AMR_WB_BYTES = (18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 1, 1, 1, 1, 1, 1)


class _Bytes:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.size = file, file.seek(0, 2)

    def peek(self, at: int, count: int) -> bytes:
        self.file.seek(min(at, self.size))
        return self.file.read(count)

    def need(self, end: int) -> int:
        if end > self.size:
            raise AudioError("cut_off")
        return end

    def take(self, at: int, count: int) -> bytes:
        self.need(at + count)
        return self.peek(at, count)


def _chunks(data: _Bytes, at: int, layout: str, last: bytes, align: int) -> None:
    """WAV, AIFF and CAF: named chunks, of which `last` holds the samples."""
    header = struct.calcsize(layout)
    while True:
        name, size = struct.unpack(layout, data.take(at, header))
        if name == last:
            if size < STREAMED:
                data.need(at + header + size)
            return
        at += header + size + size % align


def _boxes(data: _Bytes, at: int) -> None:
    while at + 8 <= data.size:
        size, name = struct.unpack(">I4s", data.take(at, 8))
        if size == 1:
            (size,) = struct.unpack(">Q", data.take(at + 8, 8))
        if size < 8 or name not in (b"ftyp", b"moov", b"moof", b"mdat") and at + size > data.size:
            return  # it runs to the end of the file, or is a maker's trailer
        at = data.need(at + size)


def _ogg_crc(page: bytes) -> int:
    """Ogg's checksum is zlib's with the bits in the other order."""
    crc = zlib.crc32(page.translate(REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int(f"{crc:032b}"[::-1], 2)


def _pages(data: _Bytes, at: int) -> None:
    """Messengers do not always mark the last page, so a file may end after any whole one."""
    numbers: dict[int, int] = {}
    ended = False
    while at < data.size and not (ended and data.peek(at, 4) != b"OggS"):
        header = data.take(at, 27)
        flags, stream, number, crc, count = struct.unpack("<5xB8xIIIB", header)
        if header[:4] != b"OggS":
            raise AudioError("damaged")
        rest = data.take(at + 27, count + sum(data.take(at + 27, count)))
        skipped = numbers.get(stream, 0) > 1 and number > numbers[stream] + 1
        if skipped or _ogg_crc(header[:22] + bytes(4) + header[26:] + rest) != crc:
            raise AudioError("damaged")
        numbers[stream], ended = number, bool(flags & 4)
        at += 27 + len(rest)


def _elements(data: _Bytes, at: int) -> None:
    """WebM. Recorders leave the size of outer elements unknown, and those are entered."""
    while at < data.size and data.peek(at, 1) != b"\0":
        is_segment = data.peek(at, 4) == b"\x18\x53\x80\x67"
        at += 9 - data.take(at, 1)[0].bit_length()
        width = 9 - data.take(at, 1)[0].bit_length()
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(data.take(at, width)) & unknown
        at = data.need(at + width + (0 if size == unknown else size))
        if is_segment and size not in (0, unknown):
            return


def _frame_size(header: bytes) -> int:
    """Of an ADTS or MP3 frame; 0 for anything else."""
    bits = int.from_bytes(header.ljust(6, b"\0"))
    if bits >> 32 & 0xFFF6 == 0xFFF0:
        return bits >> 5 & 0x1FFF
    version, rate = bits >> 35 & 3, bits >> 26 & 3
    if bits >> 32 & 0xFFE6 != 0xFFE2 or version == 1 or rate == 3:
        return 0
    hertz = (44_100, 48_000, 32_000)[rate] >> (2, 0, 1, 0)[version]
    kilobits = MP3_KILOBITS[version == 3][bits >> 28 & 15]
    return kilobits and (144_000 if version == 3 else 72_000) * kilobits // hertz + (bits >> 25 & 1)


def _frames(data: _Bytes, at: int) -> None:
    if counted := re.search(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", data.peek(at, 64), re.DOTALL):
        data.need(int.from_bytes(counted[1]))
    while size := _frame_size(data.peek(at, 6)):
        at = data.need(at + size)
    # Only tags and padding may follow the frames. Two more frames in a row mean a hole.
    rest = data.peek(at, 65_536)
    if not rest.startswith((b"ID3", b"TAG", b"APETAGEX")):
        for sync in re.finditer(rb"\xff(?=[\xe2-\xfb])", rest):
            header = rest[sync.start() : sync.start() + 6]
            if (size := _frame_size(header)) and rest[sync.start() + size :][:2] == header[:2]:
                raise AudioError("damaged")


def _amr(data: _Bytes, at: int, sizes: tuple[int, ...]) -> None:
    while at < data.size:
        at = data.need(at + sizes[data.take(at, 1)[0] >> 3 & 15])


CHECKS: dict[bytes, Callable[[_Bytes, int], None]] = {
    rb"(RIFF|RF64)....WAVE": lambda data, at: _chunks(data, at + 12, "<4sI", b"data", 2),
    rb"FORM....AIF": lambda data, at: _chunks(data, at + 12, ">4sI", b"SSND", 2),
    rb"caff": lambda data, at: _chunks(data, at + 8, ">4sQ", b"data", 1),
    rb"....(ftyp|moov|mdat|wide)": _boxes,
    rb"OggS": _pages,
    rb"\x1a\x45\xdf\xa3": _elements,
    rb"#!AMR\n": lambda data, at: _amr(data, at + 6, AMR_NB_BYTES),
    rb"#!AMR-WB\n": lambda data, at: _amr(data, at + 9, AMR_WB_BYTES),
    rb"\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]": _frames,
    rb"fLaC": lambda data, at: None,  # it declares its length, which the decoder checks
}


def check_whole(file: BinaryIO) -> bool:
    """Raises `AudioError` for an empty, cut-off or damaged file. False if the file is of no kind known here."""
    data, at = _Bytes(file), 0
    if not data.size:
        raise AudioError("empty")
    while (tag := data.peek(at, 10)).startswith(b"ID3"):
        at = data.need(at + 10 + sum((byte & 127) << 7 * i for i, byte in enumerate(tag[:5:-1])))
    for magic, check in CHECKS.items():
        if re.match(magic, data.peek(at, 12), re.DOTALL):
            check(data, at)
            return True
    return at > 0
