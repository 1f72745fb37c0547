"""The `calibrate` command: refits the scale and shift of the log-likelihood ratio on the user's own clips."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from earwitness import metrics
from earwitness.detector import Detector
from earwitness.errors import InputError
from earwitness.manifest import read_manifest
from earwitness.metrics import Scores
from earwitness.model import CARD, GRAPH, SETTINGS, settings_text
from earwitness.trials import check_clips

FEWEST = 10  # clips with speech, of each class


def fit_line(real: Scores, fake: Scores) -> tuple[float, float]:
    """The scale and shift with the least Cllr.

    Each class counts one clip as the other's (Platt, 1999), so a few clips that separate well cannot buy certainty.
    """

    def cost(line: Scores) -> float:
        reals, fakes = line[0] * real + line[1], line[0] * fake + line[1]
        wrong = 1 / (min(len(real), len(fake)) + 2)
        return (1 - wrong) * metrics.cllr(reals, fakes) + wrong * metrics.cllr(fakes, reals)

    scale, shift = minimize(cost, [1.0, 0.0]).x
    return float(scale), float(shift)


def calibrate(manifest: Path, model: str, folder: Path) -> int:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: already holds something; choose a new folder")
    clips, detector = read_manifest(manifest), Detector(model, threads=1)
    results = check_clips(detector, clips)
    heard = [(clip.fake, result) for clip, result in zip(clips, results, strict=True) if result.evidence is not None]
    real, fake = (np.array([result.evidence for label, result in heard if label == side]) for side in (False, True))
    if min(len(real), len(fake)) < FEWEST:
        raise InputError(
            f"{manifest}: {len(real)} real and {len(fake)} fake clips have speech; {FEWEST} of each are needed"
        )
    scale, shift = fit_line(real, fake)
    if scale <= 0:
        raise InputError(f"{manifest}: the real clips score as more fake than the fakes; check the labels")

    # The counts of verdicts were measured under the old calibration.
    settings = {key: value for key, value in detector.settings.items() if key != "counts"}
    settings["name"] = folder.resolve().name
    settings["constants"] = {**settings["constants"], "scale": scale, "shift": shift}
    summary = f"Recalibrated on {len(real)} real and {len(fake)} fake clips: scale {scale:.3f}, shift {shift:+.3f}."
    old_card = detector.model.folder / CARD
    card = f"{summary} Any figures below are from before that.\n\n"
    card += old_card.read_text("utf-8") if old_card.exists() else ""
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.resolve().parent) as scratch:
        part = Path(scratch, "model")
        part.mkdir()
        (part / GRAPH).write_bytes(detector.model.graph())
        (part / SETTINGS).write_text(settings_text(settings), "utf-8")
        (part / CARD).write_text(card, "utf-8")
        part.replace(folder)
    print(f"{summary}\nMeasure it on other clips with: earwitness evaluate MANIFEST --model DIR")
    return int(any(result.error for result in results))
