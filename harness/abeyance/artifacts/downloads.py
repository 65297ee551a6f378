"""Downloading a file, from its own address or from the mirror that stands in for GitHub."""

import shutil
import urllib.request
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from abeyance import timeouts
from abeyance.errors import InputError, SetupError

#: Every project that we take files from publishes them here.
GITHUB = "https://github.com"


def download(url: str, target: Path) -> Path:
    try:
        with urllib.request.urlopen(url, timeout=timeouts.REQUEST) as response, target.open("wb") as file:
            shutil.copyfileobj(response, file)
            # Read in pieces, a connection that is cut looks like the end of the file.
            if missing := getattr(response, "length", None):
                raise HTTPException(f"the connection was cut {missing:,} bytes before the end")
    except (OSError, ValueError, HTTPException) as error:
        raise SetupError(f"could not download {url}: {getattr(error, 'reason', error)}") from None
    return target


def mirrored(address: str, mirror: str | None) -> str:
    """Where to ask for `address`. Raises InputError for a mirror that is neither a URL nor a folder."""
    if not (mirror and address.startswith(f"{GITHUB}/")):
        return address
    return _base(mirror).rstrip("/") + address.removeprefix(GITHUB)


def _base(mirror: str) -> str:
    if "://" not in mirror and (folder := Path(mirror).expanduser()).is_dir():
        return folder.absolute().as_uri()
    try:
        parts = urlsplit(mirror)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if "@" in mirror or "?" in mirror:
        raise InputError("--file-mirror: its address cannot hold a login or a query")
    if not valid:
        raise InputError(f"--file-mirror {mirror}: neither an http(s) URL nor a folder")
    return mirror
