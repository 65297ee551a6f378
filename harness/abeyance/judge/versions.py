"""Which releases a rule or a defect applies to."""

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version


def within(version: str | None, versions: str) -> bool:
    """Whether `version` is among `versions`, such as ">=0.17,<0.17.4". A build with no version is the newest."""
    try:
        parsed = Version((version or "9999").partition("-")[0])
    except InvalidVersion:
        return within(None, versions)
    return SpecifierSet(versions).contains(parsed, prereleases=True)
