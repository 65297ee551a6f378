"""A real Chromium, driven by Playwright."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from abeyance import timeouts
from abeyance.errors import NotRun, SetupError

if TYPE_CHECKING:
    from playwright.sync_api import BrowserContext

_NAMES = ("chromium", "chromium-browser", "google-chrome")
#: It should talk to the pages under test and to nothing else.
FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
)


def find_chromium() -> str:
    """Raises NotRun if it or Playwright is missing."""
    if not find_spec("playwright"):
        raise NotRun("there is no Playwright: in Abeyance's clone, run `pip install '.[browser]'`")
    if not (found := next(filter(None, map(shutil.which, _NAMES)), None)):
        raise NotRun("there is no chromium on PATH: install your distribution's package")
    return found


@contextmanager
def browser(rules: Sequence[str]) -> Iterator["BrowserContext"]:
    """A window with a new profile, in which a host name resolves only if one of these resolver rules says so."""
    from playwright.sync_api import Error, sync_playwright

    resolver = f"--host-resolver-rules={', '.join([*rules, 'MAP * ~NOTFOUND'])}"
    with sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(executable_path=find_chromium(), args=[*FLAGS, resolver])
        except Error as error:
            raise SetupError(f"could not start Chromium: {error.message[:600]}") from None
        with chromium.new_context(viewport={"width": 1600, "height": 900}) as context:
            context.set_default_timeout(timeouts.CLAIM * 1000)
            yield context
