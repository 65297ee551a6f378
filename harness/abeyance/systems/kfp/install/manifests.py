"""What the harness leaves out of KFP's manifests and changes in them, and where they name each image."""

from abeyance.errors import InputError
from abeyance.history import Obj, dig
from abeyance.kube.deployments import container_of, deployments_of, flag_values

API_SERVER, CONTAINER = "ml-pipeline", "ml-pipeline-api-server"
#: The API server exits if it cannot reach these.
STORES = ("mysql", "seaweedfs", "metadata-grpc-deployment")

_AGENT, _CONTROLLER = "ml-pipeline-persistenceagent", "workflow-controller"
_DEPLOYMENTS = {
    "api-server": API_SERVER,
    "persistence-agent": _AGENT,
    "workflow-controller": _CONTROLLER,
    **dict(zip(("mysql", "seaweedfs", "metadata"), STORES, strict=True)),
}
#: Their Services stay: the API server reads the variables that those put into its pod.
_UNNEEDED = (
    "ml-pipeline-ui",
    "ml-pipeline-viewer-crd",
    "ml-pipeline-visualizationserver",
    "ml-pipeline-scheduledworkflow",
    "cache-deployer-deployment",
    "cache-server",
    "metadata-envoy-deployment",
    "metadata-writer",
)


class KFPManifests:
    def __init__(self, objects: list[Obj], origin: object) -> None:
        self._origin = origin
        self._deployments = {each["metadata"]["name"]: each for each in deployments_of(objects)}
        if lacking := [name for name in (API_SERVER, _AGENT, _CONTROLLER) if name not in self._deployments]:
            raise InputError(f"{origin}: not KFP's manifests: they have no Deployment named {lacking[0]}")
        left_out = [name for name in _UNNEEDED if self._deployments.pop(name, None)]
        kept = sorted(self._deployments.values(), key=lambda each: each["metadata"]["name"] != API_SERVER)
        self.objects = [each for each in objects if each["kind"] != "Deployment"] + kept
        self.namespace: str = kept[0]["metadata"].get("namespace", "kubeflow")
        self.stores = tuple(name for name in STORES if name in self._deployments)
        self.changes = [f"these Deployments are left out: {', '.join(left_out)}"] if left_out else []

    def hasten(self) -> None:
        variables = {
            "DEFAULT_REQUEUE_TIME": ("1s", "it looks at a Workflow again after 1 s, not 10"),
            "LEADER_ELECTION_DISABLE": ("true", "on a busy machine it would lose its lease, and exit"),
        }
        present = self._container(_CONTROLLER).setdefault("env", [])
        for name, (value, why) in variables.items():
            if name not in [each["name"] for each in present]:
                present.append({"name": name, "value": value})
                self.changes.append(f"{_CONTROLLER} has {name}={value}: {why}")

    def images(self) -> dict[str, str]:
        """By part. Init containers that wait for a port share one image."""
        own = {part: self._container(name)["image"] for part, name in _DEPLOYMENTS.items() if name in self._deployments}
        variables = {each["name"]: each.get("value") for each in self._container(API_SERVER).get("env", ())}
        made = {
            "driver": variables.get("V2_DRIVER_IMAGE"),
            "launcher": variables.get("V2_LAUNCHER_IMAGE"),
            "argoexec": dig(flag_values(self._container(_CONTROLLER), "--executor-image"), -1),
        }
        if lacking := [part for part, image in made.items() if not image]:
            raise InputError(f"{self._origin}: the manifests do not name the image of the {lacking[0]}")
        waiting = dig(self._deployments[API_SERVER], "spec", "template", "spec", "initContainers", 0, "image")
        return own | {part: str(image) for part, image in made.items()} | ({"wait": waiting} if waiting else {})

    def _container(self, deployment: str) -> Obj:
        return container_of(self._deployments[deployment])
