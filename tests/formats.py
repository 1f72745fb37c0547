"""A generated file for every format that users bring, written by the ffmpeg and sox programs."""

import ctypes
import struct
import subprocess

import av
import soundfile

OPUS = "-c:a libopus -b:a 24k"
FFMPEG = {
    "whatsapp.opus": f"{OPUS} -ar 16000 -application voip -frame_duration 120",
    "telegram.oga": f"-af volume=0:enable='lt(t,0.4)' {OPUS} -ar 48000 -f ogg",
    "music-mode.ogg": "-c:a libopus -b:a 96k -ac 2 -ar 48000",
    "vorbis.ogg": "-c:a libvorbis -ar 44100",
    "signal.aac": "-c:a aac -ar 44100 -f adts",
    "memo.m4a": "-c:a aac -ar 48000",
    "low.m4a": "-c:a aac -ar 16000 -movflags faststart",
    "lossless.m4a": "-c:a alac -ar 44100 -ac 2",
    "lossless-24.m4a": "-c:a alac -ar 48000 -sample_fmt s32p",
    "memo.qta": "-map 0 -map 0 -c:a aac -ar 48000 -ac:a:0 2 -ac:a:1 4 -f mov",
    "safari.mp4": "-c:a aac -ar 48000 -movflags frag_keyframe+empty_moov+default_base_moof -frag_duration 1000000",
    "imessage.caf": f"{OPUS} -ar 48000",
    "alac.caf": "-c:a alac",
    "pcm.caf": "-c:a pcm_s16be -ar 22050",
    "recorder.webm": f"{OPUS} -ar 48000 -live 1",
    "saved.webm": f"{OPUS} -ar 48000",
    "mu-law.wav": "-c:a pcm_mulaw -ar 8000",
    "a-law.wav": "-c:a pcm_alaw -ar 8000 -ac 2",
    "gsm.wav": "-c:a libgsm_ms -ar 8000",
    "ima.wav": "-c:a adpcm_ima_wav -ar 8000 -ac 2",
    "ms.wav": "-c:a adpcm_ms -ar 11025 -ac 2",
    "8-bit.wav": "-c:a pcm_u8",
    "24-bit-surround.wav": "-c:a pcm_s24le -ar 96000 -ac 6",
    "32-bit.wav": "-c:a pcm_s32le -ar 32000",
    "float.wav": "-c:a pcm_f32le -ar 44100",
    "odd-rate.wav": "-ar 22051",
    "streamed.wav": "-seekable 0",
    "large.wav": "-rf64 always",
    "mp3.wav": "-c:a mp3",
    "chrome.mp4": f"{OPUS} -ar 48000 -strict -2 -movflags frag_keyframe+empty_moov -frag_duration 1000000",
    "plain.aiff": "-ar 44100",
    "plain.flac": "-ar 48000",
    "plain.mp3": "-ar 16000 -b:a 32k",
    "headerless.mp3": "-ar 22050 -write_xing 0 -id3v2_version 0",
    "cover.mp3": "-f lavfi -i color=s=64x64:d=0.04 -map 0 -map 1 -c:v png -ar 44100 -ac 2 -q:a 4 -write_id3v1 1",
    "video.mp4": "-f lavfi -i color=s=64x64:d=5 -c:v mpeg4 -c:a aac -ar 44100",
    "video.mkv": "-f lavfi -i color=s=64x64:d=5 -c:v mpeg4 -c:a libopus",
}
NAMES = [*FFMPEG, "narrow.amr", "wide.awb", "narrow.3gp", "wide.3gp", "aac.caf", "apple.m4a"]


def ffmpeg(source, options, target):
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", source, *options.split(), target], check=True)
    return target


def _aac_in_caf(m4a, target):
    """FFmpeg does not write this, so follow Apple's specification of the format."""
    with av.open(m4a) as container:
        packets = [bytes(packet) for packet in container.demux(audio=0) if packet.size]
    sizes = b"".join(bytes([128 | len(p) >> 7, len(p) & 127]) for p in packets)
    settings = bytes.fromhex("0380808022 000000 0480808014 4015 000000 00000000 00000000 0580808002 1188 0680808001 02")
    chunks = {
        b"desc": struct.pack(">d4s5I", 48_000, b"aac ", 0, 0, 1024, 1, 0),
        b"kuki": settings,
        b"pakt": struct.pack(">qqii", len(packets), 1024 * len(packets) - 1024 - 100, 1024, 100) + sizes,
        b"data": bytes(4) + b"".join(packets),
    }
    target.write_bytes(b"caff\0\1\0\0" + b"".join(n + struct.pack(">q", len(c)) + c for n, c in chunks.items()))


def _with_apple_tag(m4a, target):
    """Apple's encoders state their delay in a tag, and not in an edit list."""

    def box(name, content):
        return struct.pack(">I", 8 + len(content)) + name + content

    data = ffmpeg(m4a, "-c copy -use_editlist 0", target).read_bytes()
    moov, udta = (data.rindex(name) - 4 for name in (b"moov", b"udta"))
    value = box(b"data", b"\0\0\0\1\0\0\0\0 00000000 00000840 000001C0 000000000003C700")
    tag = box(b"----", box(b"mean", b"\0\0\0\0com.apple.iTunes") + box(b"name", b"\0\0\0\0iTunSMPB") + value)
    meta = box(b"meta", bytes(4) + box(b"hdlr", bytes(8) + b"mdirappl" + bytes(9)) + box(b"ilst", tag))
    target.write_bytes(data[:moov] + box(b"moov", data[moov + 8 : udta] + box(b"udta", meta)))


def _amr_wb(source, target):
    """Debian's ffmpeg and sox are built without this encoder."""
    library = ctypes.CDLL("libvo-amrwbenc.so.0")
    library.E_IF_init.restype = ctypes.c_void_p
    state, frame, data = ctypes.c_void_p(library.E_IF_init()), ctypes.create_string_buffer(64), b"#!AMR-WB\n"
    for samples in soundfile.blocks(source, 320, dtype="int16", fill_value=0):
        size = library.E_IF_encode(state, 8, samples.tobytes(), frame, 0)
        data += frame.raw[:size]
    target.write_bytes(data)


def write_all(source, folder):
    for name, options in FFMPEG.items():
        ffmpeg(source, options, folder / name)
    subprocess.run(["sox", "-V1", "-R", source, "-C", "7", "-t", "amr-nb", folder / "narrow.amr"], check=True)
    _amr_wb(source, folder / "wide.awb")
    for name in ("narrow.amr", "wide.awb"):
        ffmpeg(folder / name, "-c copy", (folder / name).with_suffix(".3gp"))
    _aac_in_caf(folder / "memo.m4a", folder / "aac.caf")
    _with_apple_tag(folder / "memo.m4a", folder / "apple.m4a")
    return {name: folder / name for name in NAMES}
