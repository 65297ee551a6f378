"""Allure's writer ends the whole run on text that UTF-8 cannot hold, such as a file name that could not be decoded."""

from typing import Any

import allure_commons
import pytest


def pytest_configure(config: pytest.Config) -> None:
    allure_commons.plugin_manager.register(escaper := _Escaper())
    config.add_cleanup(lambda: allure_commons.plugin_manager.unregister(escaper))


class _Escaper:
    @allure_commons.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
    def report_result(self, result: object) -> None:
        _escaped(result)

    @allure_commons.hookimpl(tryfirst=True)  # type: ignore[untyped-decorator]
    def report_container(self, container: object) -> None:
        _escaped(container)


def _escaped(part: Any) -> Any:
    """Allure's own records are changed in place."""
    if isinstance(part, str):
        return part.encode(errors="backslashreplace").decode()
    if isinstance(part, list):
        return list(map(_escaped, part))
    if type(part).__module__ == "allure_commons.model2":
        vars(part).update({name: _escaped(each) for name, each in vars(part).items()})
    return part
