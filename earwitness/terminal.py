"""Results as text for a terminal."""

import math
import os
import sys
import unicodedata
from typing import Any

from earwitness.model import SOUND
from earwitness.result import Result

COLOURS = {"human": 32, "uncertain": 33, "ai": 31, "no_speech": 39}
MARKS = {"human": "_", "uncertain": "~", "ai": "#"}
KEY = "_ no sign of AI   ~ can’t tell   # likely AI"
WIDTH = 60  # characters of timeline or progress bar, at most


def plain(text: str) -> str:
    """`text` with escapes, line breaks and direction marks spelt out, so that it cannot steer a terminal."""
    unsafe = ("Cc", "Cs", "Zl", "Zp")
    return "".join(
        ascii(c)[1:-1]
        if unicodedata.category(c) in unsafe or "\u202a" <= c <= "\u202e" or "\u2066" <= c <= "\u2069"
        else c
        for c in text
    )


def paint(text: str, code: int) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def clock(seconds: float) -> str:
    return f"{round(seconds) // 60}:{round(seconds) % 60:02}"


def band_of(llr: float, settings: dict[str, Any]) -> str:
    """The verdict that one segment would get."""
    probability, constants = 1 / (1 + math.exp(-llr)), settings["constants"]
    return (
        "ai"
        if probability >= constants["ai_above"]
        else "human"
        if probability <= constants["human_below"]
        else "uncertain"
    )


def sentences(result: Result, settings: dict[str, Any]) -> list[str]:
    """What the verdict means, how often it was given in tests, and the reasons for doubt."""
    said = [settings["verdicts"][result.verdict]["meaning"]]
    if result.llr is not None and (counts := settings.get("counts")):
        said.append(settings["words"]["counts"].format(**counts[result.verdict]))
    if result.channel:
        said.append(settings["words"]["channel"].format(channel=result.channel))
    return said + [settings["reasons"][reason] for reason in result.reasons]


def timeline(result: Result, settings: dict[str, Any]) -> str:
    """One character for each stretch of time, showing the highest evidence in it."""
    duration = result.duration or 0
    cells = [-math.inf] * min(WIDTH, max(1, round(2 * duration)))
    for segment in result.segments:
        first, end = (round(time / duration * len(cells)) for time in (segment.start, segment.end))
        for cell in range(min(first, len(cells) - 1), min(max(end, first + 1), len(cells))):
            cells[cell] = max(cells[cell], segment.llr)
    bands = (band_of(llr, settings) if llr > -math.inf else None for llr in cells)
    return f"0:00 |{''.join(paint(MARKS[band], COLOURS[band]) if band else ' ' for band in bands)}| {clock(duration)}"


def describe(result: Result, settings: dict[str, Any]) -> str:
    verdict = result.verdict or ""
    lines = [
        f"{plain(result.path or '')}: {paint(settings['verdicts'][verdict]['title'], COLOURS[verdict])} ({verdict})"
    ]
    lines += sentences(result, settings)
    if result.probability is not None:
        figures = f"log-likelihood ratio {result.llr:+.2f}, {result.speech_duration:.1f} s of {settings['subject']}"
        lines += [f"Probability of AI {result.probability:.1%} at even odds, {figures}.", timeline(result, settings)]
    elif settings["subject"] != SOUND:
        lines.append(f"To check it as a sound, such as a siren or a crowd, add --model {SOUND}")
    return "\n  ".join(lines)


def footer(settings: dict[str, Any]) -> str:
    return f"\nTimeline: {KEY}\n{settings['words']['advice']}\n{settings['words']['limits']}"


def show_progress(share: float | None) -> None:
    """Draws the bar on standard error if that is a terminal; None wipes it."""
    if sys.stderr.isatty():
        bar = "" if share is None else f"[{'=' * round(share * WIDTH):<{WIDTH}}] {share:.0%}"
        print(f"\r\x1b[K{bar}", end="", file=sys.stderr, flush=True)
