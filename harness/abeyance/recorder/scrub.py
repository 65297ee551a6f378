"""Keeping credentials out of histories, which people attach to public bug reports."""

import re
from functools import lru_cache
from typing import Any, TypeVar, cast

T = TypeVar("T")

REDACTED = "[redacted]"
_SENSITIVE = r"(?:token|secret|passw(?:or)?d|credentials?|(?:api|access|private|secret)[-_]?key)"
_SENSITIVE_NAME = re.compile(rf"{_SENSITIVE}(?![a-z])", re.IGNORECASE)
_SENSITIVE_FLAG = re.compile(rf"--?[\w-]*{_SENSITIVE}", re.IGNORECASE)
_IN_TEXT = re.compile(
    rf"""
      eyJ[\w-]{{8,}}\.[\w-]{{8,}}\.[\w-]*              # a JSON web token
    | \b(?:hf|gh[opsu])_[A-Za-z0-9]{{20,}}             # Hugging Face, GitHub
    | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----[^-]*-----END[A-Z\ ]*-----
    | (?P<lead>://[^/\s:@]+:)[^/\s@]+(?=@)             # the password in a URL
    | (?P<name>(?i:{_SENSITIVE}=|bearer\ ))["']?[^\s"',;&]+
    """,
    re.VERBOSE,
)
#: Bulk that no invariant reads. The second holds a whole copy of the object as one string.
_DROPPED = {"managedFields", "kubectl.kubernetes.io/last-applied-configuration"}
_OF_A_NODE = {"capacity", "allocatable", "conditions"}
_SHORT = 1000


def scrub(value: T) -> T:
    """A copy without Secret data, the values of variables and flags named like credentials, or tokens in text."""
    return cast("T", _scrub(value))


def _scrub(value: Any) -> Any:
    if isinstance(value, str):
        return _scrub_short(value) if len(value) < _SHORT else _IN_TEXT.sub(_redact, value)
    if isinstance(value, list):
        return [REDACTED if index and _is_flag(value[index - 1]) else _scrub(each) for index, each in enumerate(value)]
    if not isinstance(value, dict):
        return value
    clean = {key: _scrub(each) for key, each in value.items() if key not in _DROPPED}
    if "value" in clean and _SENSITIVE_NAME.search(str(clean.get("name", ""))):
        clean["value"] = REDACTED
    if clean.get("kind") == "Secret":
        clean.pop("data", None)
        clean.pop("stringData", None)
    if clean.get("kind") == "Node" and "status" in clean:  # The rest tells of the machine and its other tenants.
        clean["status"] = {key: each for key, each in clean["status"].items() if key in _OF_A_NODE}
    return clean


@lru_cache(maxsize=8192)
def _scrub_short(text: str) -> str:
    """Each version of an object repeats nearly all the strings of the last."""
    return _IN_TEXT.sub(_redact, text)


def _is_flag(item: object) -> bool:
    return isinstance(item, str) and _SENSITIVE_FLAG.fullmatch(item) is not None


def _redact(match: re.Match[str]) -> str:
    return (match["lead"] or match["name"] or "") + REDACTED
