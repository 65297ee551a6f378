"""`abeyance list`."""

import inspect
from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import typer

from abeyance.cli.console import say, table
from abeyance.cli.options import ExtensionOption
from abeyance.errors import InputError

if TYPE_CHECKING:
    import pytest


class _Collector:
    def __init__(self) -> None:
        self.rows: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
        self.errors: list[str] = []

    def pytest_collectreport(self, report: "pytest.CollectReport") -> None:
        if report.failed:
            self.errors.append(f"{report.nodeid} could not be collected:\n{report.longreprtext}")

    def pytest_collection_finish(self, session: "pytest.Session") -> None:
        from abeyance.plugin.selection import PLAN

        for item in sorted(session.items, key=lambda item: item.location[:2]):
            if plan := item.stash.get(PLAN, None):
                profiles = plan.profile + (", gate" if item.get_closest_marker("gate") else "")
                sentence = (inspect.getdoc(getattr(item, "obj", None)) or "").partition("\n")[0]
                self.rows[plan.suite].append((item.name, profiles, sentence))


def list_(
    suites: Annotated[list[str] | None, typer.Argument(metavar="SUITE", help="Default: all.")] = None,
    extension: ExtensionOption = None,
) -> None:
    """Show the scenarios and the invariants."""
    from abeyance import registry
    from abeyance.cli.launch import launch
    from abeyance.environments.extension import load_settings
    from abeyance.environments.system import all_suites
    from abeyance.judge import Invariant

    load_settings({"extension": extension})
    collector = _Collector()
    chosen = suites or all_suites()
    if launch(chosen, ["--collect-only", "-pno:terminal"], collector):
        raise InputError("\n".join(collector.errors) or f"{', '.join(chosen)}: holds no scenario that can be collected")
    for suite, rows in collector.rows.items():
        say(f"{suite}: {len(rows)} scenario{'s' if len(rows) > 1 else ''}")
        table(rows)
        say("")
    say(f"{len(registry.of(Invariant))} invariants, each checked after every scenario that it applies to")
    table([(each.id, each.claim) for each in registry.of(Invariant).values()])
