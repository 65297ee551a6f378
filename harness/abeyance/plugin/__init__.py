"""The pytest plugin. It has no entry point, so that it changes nothing in a project that has not asked for it.

Ask with `-p abeyance.plugin`, or `pytest_plugins = ["abeyance.plugin"]` in a top-level conftest.py.
"""

from abeyance.environments.system import systems

pytest_plugins = [
    "abeyance.plugin.options",
    "abeyance.plugin.results",
    "abeyance.plugin.selection",
    "abeyance.plugin.progress",
    "abeyance.plugin.page",
    "abeyance.plugin.lifecycle",
    "abeyance.plugin.remote",
    "abeyance.plugin.fixtures",
    "abeyance.plugin.verdicts",
    "abeyance.plugin.summary",
    "abeyance.plugin.hunt",
    "abeyance.plugin.findings",
    *(each.fixtures for each in systems() if each.fixtures),
]
