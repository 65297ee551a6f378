"""The errors that end in a message for the user instead of a traceback."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches


class AbeyanceError(Exception):
    """Its text is complete: the cause and, where there is one, the remedy."""


class InputError(AbeyanceError):
    """An option or a file is wrong. Exit status 2."""


class Failed(AbeyanceError):
    """The system under test failed before there was anything to record. Exit status 1."""


class Inconclusive(AbeyanceError):
    """Nothing can be said about the system under test. Exit status 3."""


class SetupError(Inconclusive):
    """A program, a cluster or a component could not be made ready."""

    def __init__(self, cause: str, *, remedy: str = "", details: Iterable[object] = ()) -> None:
        super().__init__(cause + (f"; {remedy}" if remedy else "") + "".join(f"\n  {each}" for each in details))
        self.cause, self.remedy = cause, remedy


class Exited(SetupError):
    """An operator ended of its own accord while it was starting."""

    def __init__(self, text: str, program: str, log: str) -> None:
        super().__init__(text)
        self.program, self.log = program, log


class NotRun(AbeyanceError):
    """The backend or the version lacks what a scenario needs."""


def unknown(what: str, given: str, known: Iterable[str]) -> str:
    """Say that `given` is not one of `known`, and name the nearest that is."""
    names = sorted(known)
    nearest = get_close_matches(given, names, n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
    return f"unknown {what} {given!r}; {advice}"


def bad_path(error: BaseException) -> str:
    """What to tell the user, if the error comes of a name that no file can have; else the empty string."""
    if isinstance(error, OSError) and error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
        return f"{error.filename}: {error.strerror}"
    return ""


def full_disk(error: BaseException) -> str:
    """What to tell the user, if that is the error's cause; else the empty string."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{error.strerror}; make room, or name other places with --out and ABEYANCE_CACHE"
    return ""
