"""Broken files, for the tests of both sides."""

import random

import numpy as np
import soundfile

# Each sample cut in the middle of a packet.
CUTTABLE = [
    *("whatsapp.opus", "vorbis.ogg", "signal.aac", "memo.m4a", "low.m4a", "safari.mp4", "imessage.caf", "pcm.caf"),
    *("recorder.webm", "saved.webm", "gsm.wav", "float.wav", "plain.aiff", "plain.flac", "plain.mp3"),
    *("headerless.mp3", "cover.mp3", "narrow.amr", "wide.3gp"),
]


def bad_files(samples, folder):
    """Writes files that must be refused, and returns each one's cause."""

    def holed(name):
        data = samples[name].read_bytes()
        return data[: len(data) // 2] + bytes(700) + data[len(data) // 2 + 700 :]

    contents = {
        "empty.opus": (b"", "empty"),
        "letter.mp3": (b"Dear Sam,\nthis is not a recording.\n" * 40, "not_audio"),
        "picture.m4a": (b"\x89PNG\r\n\x1a\n" + bytes(500), "not_audio"),
        "list.m3u8": (f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:5,\n{samples['plain.mp3']}\n".encode(), "not_audio"),
        "script.ffconcat": (f"ffconcat version 1.0\nfile {samples['plain.mp3']}\n".encode(), "not_audio"),
        "header-only.wav": (samples["float.wav"].read_bytes()[:30], "cut_off"),
        **{f"holed-{name}": (holed(name), "damaged") for name in ("whatsapp.opus", "plain.mp3", "signal.aac")},
    }
    for name in CUTTABLE:
        data = samples[name].read_bytes()
        contents[f"cut-{name}"] = (data[: len(data) * 3 // 5 + 1], "cut_off")
    for name, (data, _) in contents.items():
        (folder / name).write_bytes(data)
    causes = {folder / name: cause for name, (_, cause) in contents.items()}
    for name, wave, cause in [
        ("nan.wav", np.r_[np.ones(9000) / 9, np.nan], "bad_samples"),
        ("infinite.wav", np.r_[np.inf, np.ones(9000) / 9], "bad_samples"),
        ("no-samples.wav", np.zeros(0), "empty"),
        ("nine-channels.wav", np.zeros((9000, 9)), "too_many_channels"),
    ]:
        soundfile.write(folder / name, wave, 16_000, "FLOAT")
        causes[folder / name] = cause
    return causes


def mutations(samples, folder, count):
    """Seeded copies with bytes changed, dropped or repeated, half of the changes in the header."""
    rng, paths = random.Random(count), []
    originals = [path.read_bytes() for path in samples.values() if path.stat().st_size < 400_000]
    for i in range(count):
        data = bytearray(originals[i % len(originals)])
        for _ in range(rng.choice([1, 2, 10])):
            at, size = rng.randrange(min(len(data), rng.choice([200, len(data)]))), rng.choice([1, 4, 100])
            data[at : at + size] = rng.choice([rng.randbytes(size), b"\xff" * size, b"", data[at : at + size] * 2])
        paths.append(folder / f"{i:04}.bin")
        paths[-1].write_bytes(data)
    return paths
