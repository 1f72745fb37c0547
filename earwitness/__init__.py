"""Is this voice AI-generated? `Detector().check("note.opus")` says, without the audio leaving the machine."""

from earwitness.detector import Detector
from earwitness.errors import InputError
from earwitness.result import Result, Segment

__all__ = ["Detector", "InputError", "Result", "Segment"]
