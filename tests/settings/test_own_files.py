"""`kueue.config` and `kueue.values`, with no cluster. Small stand-ins replace Kueue's manifests and chart."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from abeyance import Kueue
from abeyance.artifacts import Artifacts
from abeyance.cli.cell_inputs import inputs
from abeyance.cli.matrix import read_cells
from abeyance.environments.checks import check_settings
from abeyance.errors import InputError, NotRun
from abeyance.reporting import Result
from abeyance.reporting.answer import own_settings
from abeyance.settings import Settings
from abeyance.systems.multikueue.install import MultiKueue

HEAD = "apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\n"
MANIFESTS = """
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: kueue-system}
data:
  controller_manager_config.yaml: CONFIG
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager, namespace: kueue-system}
spec: {replicas: REPLICAS, template: {spec: {containers: [{name: manager, args: [FLAG]}]}}}
"""
CHART = {
    "Chart.yaml": "{apiVersion: v2, name: stand-in, version: 0.0.1}",
    "values.yaml": json.dumps(
        {
            "enableCertManager": False,
            "controllerManager": {"replicas": 1, "featureGates": []},
            "managerConfig": {"controllerManagerConfigYaml": HEAD},
        }
    ),
    "templates/all.yaml": MANIFESTS.replace("CONFIG", "{{ .Values.managerConfig.controllerManagerConfigYaml | quote }}")
    .replace("REPLICAS", "{{ .Values.controllerManager.replicas }}")
    .replace(
        "FLAG", '"--feature-gates={{ range .Values.controllerManager.featureGates }}{{ .name }}={{ .on }},{{ end }}"'
    )
    .replace(".on", ".enabled"),
}


@pytest.fixture(autouse=True)
def _stand_ins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = MANIFESTS.replace("CONFIG", json.dumps(HEAD)).replace("REPLICAS", "1").replace("FLAG", "")
    files = {f"kueue/charts/kueue/{name}": text for name, text in CHART.items()}
    for name, text in (files | {"all.yaml": plain, "kueue/bin/manager": "", "kueue/config/default/x": ""}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def packaged(part, text, component=None, encoding="utf-8"):
    Path("mine.yaml").write_text(text, encoding, newline="\r\n")
    use = {f"kueue.{part}": "mine.yaml"} | ({"kueue": "kueue"} if part == "values" else {"kueue.manifests": "all.yaml"})
    check_settings(Settings(use=use))
    return (component or Kueue()).as_asked(Artifacts(use, print))


def values(config="", **others):
    return json.dumps({"managerConfig": {"controllerManagerConfigYaml": HEAD + config}} | others)


def config_map(text):
    return {"apiVersion": "v1", "kind": "ConfigMap", "data": {"controller_manager_config.yaml": text}}


MINE = HEAD + "fairSharing: {}\nwaitForPodsReady:\nfeatureGates: {PartialAdmission: no}\n"


@pytest.mark.parametrize(
    ("part", "text", "encoding"),
    [
        ("config", MINE, "utf-8-sig"),
        ("config", json.dumps(config_map(MINE)), "utf-16"),
        ("config", json.dumps({"kind": "List", "items": [{"kind": "Secret"}, config_map(MINE)]}), "utf-8"),
        ("values", values(MINE.removeprefix(HEAD)), "utf-16"),
        ("values", f"USER-SUPPLIED VALUES:\nkueue: {values(MINE.removeprefix(HEAD))}", "utf-8"),
        (
            "values",
            values(
                "fairSharing: {}", controllerManager={"featureGates": [{"name": "PartialAdmission", "enabled": False}]}
            ),
            "utf-8",
        ),
    ],
)
def test_settings_reach_kueue_and_the_header_however_they_are_given(part, text, encoding):
    package = packaged(part, text, encoding=encoding)
    config = package.info.config
    assert (config["fairSharing"], config["featureGates"]) == ({}, {"PartialAdmission": False})
    assert "waitForPodsReady" not in config
    namespace, holder, deployment = package.objects
    assert namespace["kind"] == "Namespace"
    assert json.loads(holder["data"]["controller_manager_config.yaml"]) == config
    assert "feature-gates=P" not in json.dumps(deployment)
    assert "mine.yaml (sha256:" in package.info.settings


def gated(on):
    return {"featureGates": [{"name": "A", "enabled": on}]}


@pytest.mark.parametrize(
    ("part", "text", "cause"),
    [
        ("config", "", "found 0"),
        ("config", "[1, two]", "found 0"),
        ("config", f"{HEAD}---\n{HEAD}", "found 2"),
        ("config", values(), "give them as kueue.values"),
        ("config", HEAD.replace("v1beta2", "v1alpha1"), "apiVersion"),
        ("config", HEAD + "featureGates: [A]", "featureGates"),
        ("config", HEAD + "integrations: {frameworks: pod}", "integrations.frameworks"),
        ("config", HEAD + "waitForPodsReady: {timeout: 10}", "waitForPodsReady.timeout"),
        ("config", HEAD + "waitForPodsReady: {timeout: ten minutes}", "waitForPodsReady.timeout"),
        ("values", HEAD, "kueue.config"),
        ("values", "- a", "a mapping"),
        ("values", "managerconfig: {}", "did you mean 'managerConfig'"),
        ("values", values("a: ["), "not valid YAML"),
        ("values", values(controllerManager={"featureGates": {"A": True}}), "Helm refuses"),
        ("values", values(controllerManager=gated("maybe")), "A must be true or false"),
        ("values", values("featureGates: {B: true}", controllerManager=gated(True)), "both its flag and"),
    ],
)
def test_mistake_names_the_file_and_the_cause(part, text, cause):
    with pytest.raises(InputError, match=rf"(?s)^mine\.yaml.*{cause}"):
        packaged(part, text)


@pytest.mark.parametrize("other", ["config", "manifests"])
def test_values_stand_alone(other):
    with pytest.raises(InputError, match=f"leave out kueue.{other}"):
        check_settings(Settings(use={"kueue.values": "all.yaml", f"kueue.{other}": "all.yaml"}))


def test_what_kueue_refuses_is_the_files_fault_unless_the_scenario_added_it():
    refusal = packaged("config", HEAD, Kueue(featureGates={"Extra": True})).refusal
    log = 'noise\n{{"level":"error","msg":"Unable to load the configuration","error":"{}"}}\n'.format
    assert repr(refusal(log("unknown field x"))) == repr(
        InputError("mine.yaml: Kueue refuses these settings: unknown field x")
    )
    assert isinstance(refusal(log("Extra needs another gate")), NotRun)
    assert refusal("panic: nil map") is None


def test_every_change_to_the_file_is_reported():
    selector = "{matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, ops]}]}"
    config = f"pprofBindAddress: ':1'\nwebhook: {{port: 9443}}\nmanagedJobsNamespaceSelector: {selector}"
    text = values(config, enableCertManager=True, controllerManager={"replicas": 2}, stale=1)
    package = packaged("values", text, Kueue(manageJobsWithoutQueueName=True))
    assert [each.split()[0] for each in package.info.departures] == [
        *("the", "enableCertManager", "controllerManager.replicas", "pprofBindAddress", "managedJobsNamespaceSelector"),
        *("clientConnection.qps", "clientConnection.burst", "manageJobsWithoutQueueName"),
    ]
    assert package.objects[-1]["spec"]["replicas"] == 1
    assert not package.info.config["pprofBindAddress"]
    assert "kueue-system" in package.info.config["managedJobsNamespaceSelector"]["matchExpressions"][0]["values"]

    def ran(info):
        return Result("id", "kueue", "core", "passed", clusters={"main": {"components": {"kueue": asdict(info)}}})

    facts = own_settings([ran(package.info), ran(packaged("values", text).info)])
    assert "mine.yaml" in facts["Settings"]
    assert "clientConnection.qps is 1000" in facts["Changed"]
    assert facts["Changed in 1 of 2 scenarios"] == "manageJobsWithoutQueueName is true, for the scenario"


def test_v1beta1_is_judged_by_its_switches_and_defaults():
    old = HEAD.replace("v1beta2", "v1beta1") + "fairSharing: {enable: false}\nwaitForPodsReady: {enable: true}"
    package = packaged("config", old)
    assert package.info.config["fairSharing"] is None
    assert package.info.config["waitForPodsReady"] == {"timeout": "5m", "blockAdmission": True}
    assert package.exclusive
    assert "fairSharing, which is switched off" in packaged("config", old, Kueue(fairSharing={})).obstacle


def test_credentials_reach_neither_kueues_log_nor_the_header():
    plugin = {"command": "login", "args": ["--key", "hunter2"], "env": [{"name": "KEY", "value": "hunter2"}]}
    providers = json.dumps({"clusterProfile": {"credentialsProviders": [{"name": "a", "execConfig": plugin}]}})
    package = packaged("config", f"{HEAD}multiKueue: {providers}")
    assert "hunter2" not in repr([package.objects, package.info])
    assert package.info.config["multiKueue"]["clusterProfile"]["credentialsProviders"][0]["name"] == "a"


@pytest.mark.parametrize(
    ("config", "component", "obstacle"),
    [
        ("waitForPodsReady: {timeout: 1m}", Kueue(waitForPodsReady={"timeout": "60s"}), ""),
        ("waitForPodsReady: {timeout: 1m}", Kueue(waitForPodsReady={"timeout": "2s"}), 'being "2s", not "1m"'),
        ("featureGates: {A: false}", Kueue(featureGates={"B": True}), ""),
        ("featureGates: {A: false}", Kueue(featureGates={"A": True}), "featureGates.A being true, not false"),
        ("integrations: {frameworks: [pod, batch/job]}", MultiKueue(), ""),
        ("integrations: {frameworks: [batch/job]}", MultiKueue("JobSet"), "jobset in integrations.frameworks"),
    ],
)
def test_only_a_contradiction_is_an_obstacle(config, component, obstacle):
    found = packaged("config", HEAD + config, component).obstacle
    assert found.endswith(obstacle) if obstacle else not found


def test_other_settings_are_another_install():
    assert packaged("config", HEAD).info.digest != packaged("config", MINE).info.digest


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"kueue": "v0.17.0"}, {"kueue": "v0.17.0", "kueue.values": "new"}),
        ({"kueue.config": "old"}, {"kueue.binary": "b", "kueue.config": "old"}),
        ({"kueue": "v0.17.0", "kueue.values": "default"}, {"kueue": "v0.17.0", "kueue.values": "default"}),
    ],
)
def test_build_and_configuration_are_replaced_apart(other, expected):
    assert Settings(use={"kueue.binary": "b", "kueue.values": "new"}).using(other).use == expected
    Path("abeyance.toml").write_text('[use]\nkueue.binary = "b"\nkueue.values = "new"\n')
    assert Settings.load({"use": [f"{key}={value}" for key, value in other.items()]}).use == expected


def cells(text):
    Path("m.yaml").write_text(text)
    Path("mine.yaml").write_text(HEAD)
    return read_cells(Path("m.yaml"), Settings())


def test_configurations_multiply_builds_and_upgrades():
    made = cells(
        "use: [{kueue: v0.17.0}, {kueue: v0.17.8}]\nupgrades: [{from: {kueue: v0.17.0}}]\n"
        "configurations: [{kueue.config: mine.yaml}, {kueue.config: default}]"
    )
    assert [(each.suite, each.settings.use["kueue.config"]) for each in made] == [
        (suite, file) for suite in ("kueue", "kueue", "upgrade") for file in ("mine.yaml", "default")
    ]
    upgrade = made[-2].settings
    assert upgrade.using(upgrade.upgrade_from).use == {"kueue": "v0.17.0", "kueue.config": "mine.yaml"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("configurations: [{kueue: v0.17.0}]", "list builds under `use`"),
        ("configurations: [{kueue.config: mine.yaml}]\nuse: [{kueue.values: a}]", "beside `configurations`"),
        ("configurations: [{kueue.config: absent}]", "absent: no such file"),
    ],
)
def test_mistaken_configurations_are_refused(text, cause):
    with pytest.raises(InputError, match=f"m.yaml: .*{cause}"):
        cells(text)


def test_cell_starts_afresh_when_the_file_changes():
    [cell] = cells("use: [{kueue.manifests: all.yaml}]\nconfigurations: [{kueue.config: mine.yaml}]")
    before = inputs(cell)
    assert inputs(cell) == before
    Path("mine.yaml").write_text(MINE)
    assert inputs(cell) != before
