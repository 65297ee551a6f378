"""The pytest plugin. It has no entry point, so that it changes nothing in a project that has not asked for it.

Ask with `-p abeyance.plugin`, or `pytest_plugins = ["abeyance.plugin"]` in a top-level conftest.py.
"""

from abeyance.environments.system import systems

#: In any order. What must come before a scenario's clusters start is a `pytest_runtest_setup` hook, not a fixture.
pytest_plugins = [
    *(f"{__name__}.{each}" for each in ("configure", "debugging", "fixtures", "options", "protocol")),
    *(f"{__name__}.{each}" for each in ("allure_text", "programs", "selection", "verdicts")),
    *(each.fixtures for each in systems() if each.fixtures),
]
