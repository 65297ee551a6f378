"""An operator that someone else installed."""

from abeyance.history import Obj, dig
from abeyance.kube import Kube, Ref, tolerating
from abeyance.systems.trustyai.install.manifests import services_of

_NAME = "trustyai-service-operator"
DEPLOYMENT = f"{_NAME}-controller-manager"


def describe(namespace: str, services: list[str], settings: dict[str, str]) -> Obj:
    """The configuration that a history's header carries."""
    own = {key: value for key, value in settings.items() if key.startswith("lmes-")}
    return {"namespace": namespace, "services": services, "settings": own}


def read_config(kube: Kube, deployment: Obj, container: Obj) -> Obj:
    """Settings that the user may not read are taken to be the operator's defaults."""
    namespace, settings = deployment["metadata"]["namespace"], {}
    with tolerating(403, 404):
        settings = dig(kube.get(Ref("v1", "ConfigMap", f"{_NAME}-config", namespace)), "data", default={})
    return describe(namespace, services_of(container), settings)
