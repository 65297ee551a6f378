"""An operator that someone else installed."""

from abeyance.history import Obj, dig
from abeyance.kube import ApiError, Kube, Ref
from abeyance.systems.trustyai.install.manifests import CONTAINER, services_of

_NAME = "trustyai-service-operator"

#: All that is needed to recognise it.
OUTLINE: Obj = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": f"{_NAME}-controller-manager"},
    "spec": {"template": {"spec": {"containers": [{"name": CONTAINER}]}}},
}


def describe(namespace: str, services: list[str], settings: dict[str, str]) -> Obj:
    """The configuration that a history's header carries."""
    own = {key: value for key, value in settings.items() if key.startswith("lmes-")}
    return {"namespace": namespace, "services": services, "settings": own}


def read_config(kube: Kube, namespace: str, container: Obj) -> Obj:
    """Settings that the user may not read are taken to be the operator's defaults."""
    try:
        settings = dig(kube.get(Ref("v1", "ConfigMap", f"{_NAME}-config", namespace)), "data", default={})
    except ApiError as error:
        if error.code not in (403, 404):
            raise
        settings = {}
    return describe(namespace, services_of(container), settings)
