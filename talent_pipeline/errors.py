"""The errors that are shown to users as plain messages."""


class InputError(Exception):
    """The user's files or settings cannot be used. The message names the file, the cause and the fix."""


class CannotRun(Exception):
    """A model cannot run on this data. The message says why, and is shown beside the model's name."""


def plain_message(error: BaseException) -> str | None:
    """One line for an error that the user can mend, such as bad input or a full disk; None for a fault of ours."""
    if isinstance(error, InputError):
        return str(error)
    if any(words in str(error) for words in ("No space left on device", "disk is full", "Disk quota exceeded")):
        return "The disk is full. Free some space, and run again."
    return str(error) if isinstance(error, OSError) else None
