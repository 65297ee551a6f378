"""Bad usage and bad files end with 2 and one message that names the cause, before any cluster starts."""

from importlib.metadata import version

import pytest

from abeyance import paths
from abeyance.backends import Topology
from abeyance.backends.local.machine import user_namespaces
from abeyance.errors import InputError
from abeyance.settings import Settings

TOPOLOGY = "name: single\nclusters:\n- name: main\n  nodes:\n  - {name: tpu, count: 2, %s}\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "test_absent.py"], "test_absent.py: no such file"),
        (["run", "kueu"], "unknown suite 'kueu'; did you mean 'kueue'?"),
        (["run", "--use", "keue=v0.17.0"], "unknown component 'keue'; did you mean 'kueue'?"),
        (["run", "--use", "kueue.binry=x"], "did you mean 'binary'?"),
        (["run", "--use", "kueue=v0.19"], "kueue=v0.19: not the name of a release"),
        (["run", "--use", "kueue=nowhere"], "neither a release, such as v1.2.3, nor a directory"),
        (["run", "--use", "kueue=."], "not a checkout of kueue"),
        (["run", "--use", "kueue.binary=nothing"], "--use kueue.binary=nothing: no such file"),
        (["run", "--use", "kueue"], "expected NAME=VALUE"),
        (["run", "--backend", "locl"], "did you mean 'local'?"),
        (["run", "--profile", "quick"], "'core', 'extended' or 'gate'"),
        (["run", "kueue", "-k", "and and"], "Wrong expression"),
        (["up", "--topology", "absent.yaml"], "absent.yaml: No such file"),
        (["watch", "--", "no-such-program"], "no-such-program: no such command"),
        (["check", "absent.jsonl"], "absent.jsonl: No such file"),
        (["check", "empty"], "holds no history"),
        (["watch", "--allow-install", "--", "true"], "No such option"),
    ],
)
def test_bad_usage(user, words, message):
    (user.folder / "empty").mkdir()
    ran = user.abeyance(*words)
    assert (ran.status, message in ran.output, "Traceback" in ran.output) == (2, True, False), ran.output


@pytest.mark.parametrize(
    "words",
    ["check @", "report @", "run @", "run --baseline @", "run --use kueue=@", "run --extension @", "up --topology @"],
)
def test_name_that_is_too_long(user, words):
    ran = user.abeyance(*words.replace("@", "x" * 300).split())
    assert (ran.status, "name too long" in ran.output, "Traceback" in ran.output) == (2, True, False), ran.output


def test_version(user):
    ran = user.abeyance("--version")
    assert (ran.status, ran.output) == (0, f"abeyance {version('abeyance')}\n")


@pytest.mark.parametrize("option", ["--collect-only", "--markers"])
def test_listing_through_pytest_is_not_a_pass(user, option):
    ran = user.abeyance("run", "upgrade", "-n1", "--", option)
    assert (ran.status, "nothing was judged" in ran.output) == (3, True), ran.output


def test_selecting_nothing_is_not_a_pass(user):
    ran = user.abeyance("run", "kueue", "-k", "no_such_scenario")
    assert (ran.status, "no scenario of kueue is selected" in ran.output) == (3, True)


def test_list_ignores_the_users_pytest_setup(user):
    (user.folder / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    user.env["PYTEST_ADDOPTS"] = "--nor-this"
    ran = user.abeyance("list", "kueue")
    assert ran.status == 0, ran.output
    assert "test_job_without_quota_starts_no_pod" in ran.output
    assert "suspended-starts-no-pod" in ran.output


@pytest.mark.parametrize(
    ("text", "cause"), [("from abeyance import jbo\n", "cannot import name 'jbo'"), ("", "holds no scenario")]
)
def test_list_says_why_a_file_cannot_be_collected(user, text, cause):
    (user.folder / "test_mine.py").write_text(text)
    ran = user.abeyance("list", "test_mine.py")
    assert ran.status == 2
    assert "test_mine.py" in ran.output
    assert cause in ran.output


def test_check_is_strict_where_the_settings_file_is(user):
    known_defect = paths.FIXTURES / "histories/trustyai/v1.32.0-suspended-T1.jsonl"
    assert user.abeyance("check", known_defect).status == 0
    (user.folder / "abeyance.toml").write_text("strict = true\n")
    assert user.abeyance("check", known_defect).status == 1


def test_settings_file_that_is_named_must_be_there(user):
    user.env["ABEYANCE_SETTINGS"] = "absent.toml"
    ran = user.abeyance("doctor")
    assert ran.status == 2
    assert "absent.toml: No such file" in ran.output


def test_scenario_outside_the_working_directory_keeps_its_file(user, tmp_path_factory):
    file = tmp_path_factory.mktemp("elsewhere") / "test_mine.py"
    file.write_text("from abeyance import Need, needs\n@needs(Need.CONTAINERS)\ndef test_it(cluster): ...\n")
    ran = user.abeyance("run", file, "-n0")
    assert ran.results["test_it"]["id"].endswith("/test_mine.py::test_it"), ran.output


def test_doctor_knows_ubuntus_restriction_of_user_namespaces(tmp_path):
    assert not user_namespaces(tmp_path).remedy
    (tmp_path / "kernel").mkdir()
    (tmp_path / "kernel" / "apparmor_restrict_unprivileged_userns").write_text("1\n")
    assert "sysctl kernel.apparmor_restrict_unprivileged_userns=0" in user_namespaces(tmp_path).remedy


def test_doctor_names_what_is_lacking_and_the_fix(user):
    (user.folder / "file").touch()
    user.env["ABEYANCE_CACHE"] = str(user.folder / "file" / "cache")
    ran = user.abeyance("doctor")
    assert ran.status == 3
    assert "LACKS  cache" in ran.output
    assert "fix: set ABEYANCE_CACHE" in ran.output


def test_doctor_looks_for_the_chosen_release(user):
    output = user.abeyance("doctor", "--use", "kueue=v0.17.0").output
    assert "kueue v0.17.0: " in output
    assert "kueuectl v0.17.0: " in output
    assert "v0.17.8" not in output


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "abeyance.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_options_lie_over_the_settings_file(stored, encoding):
    stored.write_text('strict = true\n[use]\nkueue.binary = "a b"\nkubernetes = "1.33.4"\n', encoding, newline="\r\n")
    settings = Settings.load({"use": ["kubernetes=1.34.3"], "strict": False, "backend": None})
    assert settings.command("run") == "abeyance run --use 'kueue.binary=a b' --use kubernetes=1.34.3 --strict"


def test_version_without_quotes_keeps_its_zero(stored):
    stored.write_text("[use]\nkubernetes = 1.30\n")
    assert Settings.load({}).use == {"kubernetes": "1.30"}


@pytest.mark.parametrize(
    ("text", "message"),
    [("strcit = true", "unknown key 'strcit'; did you mean 'strict'"), ("strict = ", "not valid TOML.*line 1|end of")],
)
def test_bad_settings_file_is_named(stored, text, message):
    stored.write_text(text)
    with pytest.raises(InputError, match=f"abeyance.toml: .*({message})"):
        Settings.load({})


def test_topology_takes_any_extended_resource(tmp_path):
    (tmp_path / "t.yaml").write_text(TOPOLOGY % "resources: {example.com/tpu: 8}, taints: ['tpu:NoExecute']")
    (group,) = Topology.load("single", tmp_path / "t.yaml").clusters[0].nodes
    assert group.resources == {"example.com/tpu": "8"}
    assert group.taint_objects() == [{"key": "tpu", "value": "", "effect": "NoExecute"}]


@pytest.mark.parametrize(
    ("field", "message"),
    [("lables: {}", "did you mean 'labels'"), ("taints: [tpu]", "not a taint"), ("resources: {cpu: lots}", "lots")],
)
def test_bad_topology_is_named(tmp_path, field, message):
    (tmp_path / "t.yaml").write_text(TOPOLOGY % field)
    with pytest.raises(InputError, match=f"t.yaml: clusters.0.nodes.0.*{message}"):
        Topology.read(tmp_path / "t.yaml")
