"""Settings as pytest options, and where the run's files go."""

import secrets
from pathlib import Path

import pytest

from abeyance.environments import RunFolder
from abeyance.environments.checks import check_settings
from abeyance.environments.extension import load_settings
from abeyance.errors import InputError
from abeyance.plugin.extent import Extent
from abeyance.plugin.shard import Share
from abeyance.reporting import output
from abeyance.settings import Settings

SETTINGS = pytest.StashKey[Settings]()
#: Absent when nothing is going to run, as with --collect-only.
OUT = pytest.StashKey[Path]()
#: Present in a hunt only.
EXTENT = pytest.StashKey[Extent]()
#: Present in a shard only.
SHARE = pytest.StashKey[Share]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("abeyance")
    for name, field in Settings.whole().model_fields.items():
        action = "append" if Settings.repeatable(name) else "store_true" if field.annotation is bool else "store"
        group.addoption(f"--abeyance-{name.replace('_', '-')}", action=action, default=None, help=field.description)
    add = group.addoption
    add("--abeyance-set", action="append", default=[], metavar="NAME=VALUE", help="Give a setting of your extension.")
    add("--abeyance-shard", metavar="I/N", help="Run the Ith of N shares of the scenarios.")
    add("--abeyance-durations", metavar="PATH", help="Balance the shares by the times of earlier runs.")
    add("--abeyance-count", metavar="N", help="Hunt: repeat each scenario this many times.")
    add("--abeyance-time", metavar="TIME", help="Hunt: start no round after this long, such as 90s, 10m or 2h.")
    add("--abeyance-until-failure", action="store_true", help="Hunt: start no round after one has failed.")
    add("--abeyance-shake", action="store_true", help="Hunt: perturb the operators from a new seed, which is printed.")


def read_options(config: pytest.Config) -> None:
    """Raises InputError."""
    option, worker = config.option, getattr(config, "workerinput", None)
    config.stash[SETTINGS] = Settings.model_validate_json(worker["abeyance_settings"]) if worker else _chosen(config)
    check_settings(config.stash[SETTINGS])
    extent = Extent.parse(option.abeyance_count, option.abeyance_time, option.abeyance_until_failure)
    if extent != Extent() or option.abeyance_shake:
        config.stash[EXTENT] = extent
    if option.abeyance_shard is not None:
        config.stash[SHARE] = Share.parse(option.abeyance_shard, option.abeyance_durations)
    elif option.abeyance_durations:
        raise InputError("--durations balances shards, so it needs --shard")


def choose_out(config: pytest.Config) -> None:
    """Point JUnit and Allure there too. Raises InputError and SetupError."""
    option, worker = config.option, getattr(config, "workerinput", None)
    if worker and worker["abeyance_host"]:
        scratch = RunFolder.begin()  # A folder that goes with this worker, however it ends.
        config.add_cleanup(scratch.end)
        out = scratch.folder / "out"
    elif worker:
        out = Path(worker["abeyance_out"])
    else:
        out = output.choose(config.stash[SETTINGS].out).absolute()
        output.check(out, [name for name in output.OF_RUN if not (option.xmlpath and name == "junit.xml")])
    config.stash[OUT] = out
    option.xmlpath = option.xmlpath or str(out / "junit.xml")
    if hasattr(option, "allure_report_dir"):
        option.allure_report_dir = option.allure_report_dir or str(out / "allure-results")
    if getattr(option, "maxschedchunk", 0) is None:
        option.maxschedchunk = 1  # Hand scenarios out in order, so that the workers stay in the same group.


def _chosen(config: pytest.Config) -> Settings:
    options = {name: getattr(config.option, f"abeyance_{name}", None) for name in Settings.whole().model_fields}
    for name, _, value in (each.partition("=") for each in config.option.abeyance_set):
        if name in Settings.model_fields or not value:
            raise InputError(f"--abeyance-set {name}: expected NAME=VALUE, for a setting of your extension")
        options[name.replace("-", "_")] = value
    settings = load_settings(options)
    if config.option.abeyance_shake and settings.seed is None:
        return settings.model_copy(update={"seed": secrets.randbelow(1_000_000)})
    return settings
