"""Writing index.html at the end of a run."""

import sys

import pytest

from abeyance.errors import InputError
from abeyance.plugin.results import results_folder
from abeyance.reporting import printable
from abeyance.reporting.page import write_page
from abeyance.reporting.runs import read_run


@pytest.hookimpl(trylast=True)  # After conformance.json, from which it is made.
def pytest_sessionfinish(session: pytest.Session) -> None:
    if out := results_folder(session.config):
        try:
            write_page([read_run(out)], out)
        except InputError as error:  # The verdicts stand without it.
            print(f"abeyance: no page was written: {printable(str(error))}", file=sys.stderr)
