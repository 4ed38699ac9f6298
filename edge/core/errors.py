"""The errors that edgefer raises. Each message is one line: what failed, and what to try."""


class EdgeferError(Exception):
    """The base class of all errors that a user can fix.

    Attributes:
        problem: What failed.
        hint: What to try, where there is advice to give.
    """

    def __init__(self, problem: str = "", hint: str | None = None) -> None:
        super().__init__(f"{problem}; {hint}" if hint else problem)
        self.problem = problem
        self.hint = hint


class UsageError(EdgeferError, ValueError):
    """An argument or setting is wrong."""


class SourceError(EdgeferError):
    """A camera, stream or file gives no frames."""


class ModelError(EdgeferError):
    """An artifact or network is missing, damaged or unsuitable."""


class DatasetError(EdgeferError):
    """Labelled data cannot be read, or cannot serve for the job."""


class OutputError(EdgeferError):
    """A result cannot be written."""
