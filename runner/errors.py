"""The ways in which work ends badly."""

import tempfile


class Failure(Exception):
    """A fault that the user can act on. Anything else that escapes an activity is our bug.

    `code` is ADF's name for it, such as `SqlFailedToConnect`, because pipelines read it.
    `message` says the place and the cause, and never holds a secret.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class OutcomeUnknown(Failure):
    """A commit was sent and no answer came. It is not retried, whatever the policy."""

    def __init__(self, message: str) -> None:
        super().__init__("CommitOutcomeUnknown", message)


class Cancelled(Exception):
    """The cancel token was set: by a person, a timeout or a lost lease."""


def no_room(what: str, error: OSError) -> Failure:
    return Failure(
        "UserErrorFailedFileOperation",
        f"{what} could not be set aside in {tempfile.gettempdir()}: {error}.",
    )
