"""The errors that Earwitness raises for input it cannot use."""


class InputError(Exception):
    """A manifest, model folder or option is unusable. The message is one line, written for the user."""


class AudioError(InputError):
    """A recording cannot be scored. `cause` is a key of `errors` in the model's settings."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause
