"""The settings that systems and extensions declare."""

import json
import sys
from pathlib import Path

import pytest

from abeyance.errors import InputError
from abeyance.settings import Settings
from abeyance.systems.queues import Queues

EXTENSION = """from abeyance import Setting, register
@register
class Tier(Setting):
    name, help, recorded = "{}", "Which tier to try.", True
"""
SCENARIO = """from abeyance import environment
from scenario.stand_in_backend import ENVIRONMENT

@environment(ENVIRONMENT)
def test_it(cluster):
    pass
"""
TESTS = Path(__file__).parents[1]


def test_those_of_systems_are_keys_and_options_like_any_other(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("abeyance.toml").write_text('queues = "stored"\nstrict-status = true\n')
    settings = Settings.load({"queues": "given"})
    assert settings.command("run") == "abeyance run --strict-status --queues given"
    in_a_worker = Settings.model_validate_json(settings.model_dump_json())
    assert (Queues.of(in_a_worker), in_a_worker.recorded) == (Path("given"), {"strict_status": True})
    assert (Queues.of(Settings()), Settings().recorded) == (None, {})


@pytest.mark.parametrize(
    ("text", "said"), [('queus = "q"', "did you mean 'queues'"), ('strict_status = "x"', "valid boolean")]
)
def test_they_are_checked(tmp_path, monkeypatch, text, said):
    monkeypatch.chdir(tmp_path)
    Path("abeyance.toml").write_text(text)
    with pytest.raises(InputError, match=f"abeyance.toml: .*{said}"):
        Settings.load({})


def test_help_loads_no_system_until_a_command_is_chosen(user):
    script = "import atexit, sys; atexit.register(lambda: print('abeyance.systems' in sys.modules)); "
    command = [sys.executable, "-c", f"{script}from abeyance.cli import main; main()", "--help"]
    assert user.execute(command, user.folder).output.endswith("False\n")
    (user.folder / "abeyance.toml").write_text("broken =")
    text = user.abeyance("up", "--help").output
    assert [each in text for each in ("--dev-flags", "Default: kueue.", "--queues")] == [True, True, False], text


def test_setting_of_an_extension_reaches_the_history_through_a_worker(user):
    (user.folder / "mine.py").write_text(EXTENSION.format("service_tier"))
    (user.folder / "test_it.py").write_text(SCENARIO)
    (user.folder / "conftest.py").write_text(
        f"import sys\nsys.path.append({str(TESTS)!r})\n"
        "from scenario.stand_in_backend import StandInBackend\n"
        "from abeyance.backends.catalogue import BACKENDS\nBACKENDS['local'] = StandInBackend\n"
    )
    (user.folder / "abeyance.toml").write_text('service-tier = "tin"')
    ran = user.abeyance("run", "test_it.py", "-n2", "--service-tier", "gold", "--extension", "mine.py")
    header = json.loads((ran.out / ran.results["test_it"]["history"]).read_text().splitlines()[0])
    assert header["options"]["service_tier"] == "gold", ran.output
    assert "--service-tier gold" in header["again"]


@pytest.mark.parametrize(("name", "said"), [("backend", "Abeyance's own"), ("shard", "has that name in use")])
def test_name_that_is_in_use_is_refused(user, name, said):
    (user.folder / "mine.py").write_text(EXTENSION.format(name))
    ran = user.abeyance("run", "--extension", "mine.py")
    assert (ran.status, said in ran.output) == (2, True), ran.output
