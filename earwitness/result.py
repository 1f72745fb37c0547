"""What a check returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Segment:
    start: float  # seconds
    end: float
    llr: float


@dataclass(frozen=True)
class Result:
    """The answer about one recording or, if `error` is set, why there is none."""

    path: str | None  # None for an array
    verdict: str | None = None  # human, ai, uncertain or no_speech
    llr: float | None = None  # natural log; positive means AI
    probability: float | None = None  # of AI, at even prior odds
    reasons: list[str] = field(default_factory=list)
    duration: float | None = None  # seconds
    speech_duration: float | None = None
    segments: list[Segment] = field(default_factory=list)
    channel: int | None = None  # from 1, where the channels differ
    bandwidth: int | None = None  # Hz
    codec: str | None = None
    sample_rate: int | None = None  # Hz
    sha256: str | None = None
    evidence: float | None = None  # `llr` before a user's calibration and the limits
    model: str | None = None
    model_sha256: str | None = None
    schema_version: int = SCHEMA_VERSION
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        if self.error:
            return {"path": self.path, "error": self.error}
        return {name: value for name, value in asdict(self).items() if name != "error"}
