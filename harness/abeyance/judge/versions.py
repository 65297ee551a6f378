"""Which releases a rule or a defect applies to."""

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version


def within(version: str | None, versions: str) -> bool:
    """Whether `version` is among `versions`, such as ">=0.17,<0.17.4 || ==0.18.0". No version is the newest."""
    try:
        parsed = Version((version or "9999").partition("-")[0])
    except InvalidVersion:
        return within(None, versions)
    return any(SpecifierSet(each).contains(parsed, prereleases=True) for each in versions.split("||"))
