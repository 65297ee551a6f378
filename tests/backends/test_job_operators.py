"""As processes, KubeRay, the Trainer and the AppWrapper controller keep to loopback."""

import json

import pytest

from abeyance import AppWrapperOperator, KubeRay, Trainer
from abeyance.backends import sandbox
from abeyance.backends.host_pod import HostPod
from abeyance.errors import InputError


@pytest.fixture
def fitted(tmp_path, monkeypatch):
    """The sandbox is a stand-in, whose one word is what it was asked for."""
    monkeypatch.setenv("ABEYANCE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sandbox, "launcher", lambda *_, **network: [network])

    def fit(operator, *args, config=None, env=()):
        container = {"name": operator.container, "args": list(args), "env": list(env)}
        container["volumeMounts"] = [{"name": "config", "mountPath": "/config"}]
        volumes = [{"name": "config", "configMap": {"name": "appwrapper-operator-config"}}]
        spec = {"template": {"spec": {"containers": [container], "volumes": volumes}}}
        objects = [
            {"kind": "Deployment", "metadata": {"name": "operator", "namespace": "system"}, "spec": spec},
            {"kind": "ConfigMap", "metadata": volumes[0]["configMap"], "data": {"file": json.dumps(config or {})}},
        ]
        pod = HostPod(tmp_path / "main" / "operator", objects, operator.container, None)
        operator.on_host(pod)
        return pod

    return fit


def test_kuberay_listens_and_dials_only_on_loopback_whatever_its_manifests_say(fitted):
    pod = fitted(
        KubeRay(), "--use-kubernetes-proxy", "--metrics-addr", ":8080", env=[{"name": "NO_PROXY", "value": "*"}]
    )
    assert pod.args == [
        f"--health-probe-bind-address=127.0.0.1:{pod.port(8082)}",
        *("--metrics-addr=0", "--enable-leader-election=false", "--use-kubernetes-proxy=false"),
    ]
    closed = f"http://127.0.0.1:{pod.port(8265)}"
    assert pod.env == {"HTTP_PROXY": closed, "HTTPS_PROXY": closed, "NO_PROXY": "", "no_proxy": ""}
    assert not pod.launcher


def test_kuberay_with_a_file_that_overrides_its_flags_has_no_network(fitted):
    assert fitted(KubeRay(), "--config", "/config/file").launcher[0]["reach"]


def test_trainers_servers_move_to_loopback(fitted):
    pod = fitted(Trainer(), "--config=/config/file", config={"metrics": {"bindAddress": ":8443"}})
    config = pod.read_config(pod.path("/config/file"))
    assert config["webhook"] == {"host": "127.0.0.1", "port": pod.port(9443)}
    assert config["health"] == {"healthProbeBindAddress": f"127.0.0.1:{pod.port(8081)}"}
    assert (config["metrics"], pod.launcher) == ({"bindAddress": "0"}, [])


def test_trainer_with_its_status_server_has_a_network_of_its_own(fitted):
    pod = fitted(Trainer(), "--config=/config/file", config={"featureGates": {"TrainJobStatus": True}})
    assert pod.launcher[0]["serve"] == pod.port(9443)


def test_trainer_with_no_configuration_file_is_refused(fitted):
    with pytest.raises(InputError, match="no --config=FILE"):
        fitted(Trainer())


def test_appwrappers_fixed_port_is_offered_on_loopback(fitted):
    pod = fitted(AppWrapperOperator(), config={"controllerManager": {"leaderElection": True}})
    assert pod.launcher[0].items() >= {"serve": pod.port(9443), "listens": 9443}.items()
    assert json.loads(pod.objects[0]["data"]["file"])["controllerManager"]["leaderElection"] is False
