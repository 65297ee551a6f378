"""Fitting the operator's manifests to a cluster that is not OpenShift. Each edit is listed in the report."""

from abeyance.errors import InputError
from abeyance.history import Obj, dig
from abeyance.kube.deployments import flag_values, pod_of
from abeyance.systems.trustyai.kinds import GROUP, JOB_MANAGER

CONTAINER = "manager"
#: Open Data Hub's applications namespace.
NAMESPACE = "opendatahub"

_FLAG = "--enable-services"
_CRD = "CustomResourceDefinition"
_CLUSTER_WIDE = {_CRD, "ClusterRole", "ClusterRoleBinding", "Namespace"}
#: Where they have conversion webhooks, these listen on every interface and need a certificate from OpenShift.
_WEBHOOK_SERVICES = ("TAS", "EVALHUB")
#: Variables that newer versions prefer to the ConfigMap.
_OVERRIDES = {
    "lmes-pod-image": "RELATED_IMAGE_ODH_TA_LMES_JOB_IMAGE",
    "lmes-driver-image": "RELATED_IMAGE_ODH_TA_LMES_DRIVER_IMAGE",
}


def services_of(container: Obj) -> list[str]:
    """What the operator's arguments enable."""
    return [name for value in flag_values(container, _FLAG) if value for name in value.split(",")]


class Manifests:
    def __init__(self, objects: list[Obj], origin: str) -> None:
        self.objects, self.changes = objects, list[str]()
        deployments = self._all("Deployment")
        containers = dig(deployments, 0, "spec", "template", "spec", "containers", default=())
        named = [each for each in containers if each["name"] == CONTAINER and services_of(each)]
        holders = [each for each in self._all("ConfigMap") if dig(each, "data", "lmes-pod-checking-interval")]
        if len(deployments) != 1 or not named:
            raise InputError(f"{origin}: expected one Deployment, whose container {CONTAINER} has {_FLAG}")
        if not holders or not any(each["spec"]["names"]["kind"] == "LMEvalJob" for each in self._all(_CRD)):
            raise InputError(f"{origin}: expected the LMEvalJob CRD and a ConfigMap of lmes-* settings")
        self._deployment = deployments[0]
        self.container: Obj = named[0]
        self.settings: dict[str, str] = holders[0]["data"]

    @property
    def services(self) -> list[str]:
        return services_of(self.container)

    def move(self, namespace: str | None) -> str:
        """Put them in a namespace, as Open Data Hub does. The overlays leave a placeholder. Returns its name."""
        shipped = self._deployment["metadata"].get("namespace", "system")
        namespace = namespace or (NAMESPACE if shipped == "system" else shipped)
        self.objects[:] = [each for each in self.objects if each["kind"] != "Namespace"]
        for obj in self.objects:
            if obj["kind"] not in _CLUSTER_WIDE:
                obj["metadata"]["namespace"] = namespace
            for subject in obj.get("subjects", ()):
                if subject["kind"] == "ServiceAccount" and subject.get("namespace", shipped) == shipped:
                    subject["namespace"] = namespace
        self.objects.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
        self.changes.append(f"installed in the namespace {namespace}")
        return namespace

    def set(self, key: str, value: str) -> None:
        """Set one of the operator's settings."""
        variables = [each for each in self.container.get("env", ()) if each["name"] == _OVERRIDES.get(key)]
        if self.settings.get(key) != value:
            self.changes.append(f"ConfigMap: {key} is {value}")
        self.settings[key] = value
        for each in variables:
            each.pop("valueFrom", None)
            each["value"] = value

    def switch_job_manager(self, on: bool) -> None:
        if on != (JOB_MANAGER in self.services):
            self._enable([each for each in self.services if each != JOB_MANAGER] + [JOB_MANAGER] * on)
            self.changes.append(f"{JOB_MANAGER} is turned {'on' if on else 'off'}")

    def leave_out_openshift(self) -> None:
        """Drop what only OpenShift can serve, and add the foreign kinds that the other services watch."""
        converted = [each for each in self._all(_CRD) if dig(each, "spec", "conversion", "strategy") == "Webhook"]
        if converted:
            dropped = [each for each in self.services if each in _WEBHOOK_SERVICES]
            self._enable([each for each in self.services if each not in dropped])
            pod = pod_of(self._deployment)
            certificates = {each["name"] for each in pod.get("volumes", ()) if "secret" in each}
            for holder, key in ((pod, "volumes"), (self.container, "volumeMounts")):
                holder[key] = [each for each in holder.get(key, ()) if each["name"] not in certificates]
            self.changes.append(f"left out, as their webhooks need OpenShift's certificates: {', '.join(dropped)}")
        unserved = converted + self._all("ServiceMonitor")
        self.objects[:] = [each for each in self.objects if each not in unserved]
        self.changes += [f"{each['kind']} {each['metadata']['name']} is left out" for each in unserved]
        # Without these the operator reports ready, and exits two minutes later.
        self.objects += [_kserve_kind("InferenceService", "v1beta1"), _kserve_kind("ServingRuntime", "v1alpha1")]
        self.changes.append("empty CRDs stand in for KServe's InferenceService and ServingRuntime")

    def let_kueue_read(self) -> None:
        """Kueue reads the owner of each pod whose kind is among its `externalFrameworks`."""
        api, metadata = "rbac.authorization.k8s.io", {"name": "kueue-reads-lmevaljobs"}
        common = {"apiVersion": f"{api}/v1", "metadata": metadata}
        rule = {"apiGroups": [GROUP], "resources": ["lmevaljobs"], "verbs": ["get", "list", "watch"]}
        account = {"kind": "ServiceAccount", "name": "kueue-controller-manager", "namespace": "kueue-system"}
        role = {"apiGroup": api, "kind": "ClusterRole", **metadata}
        self.objects += [
            {**common, "kind": "ClusterRole", "rules": [rule]},
            {**common, "kind": "ClusterRoleBinding", "roleRef": role, "subjects": [account]},
        ]
        self.changes.append("Kueue's ServiceAccount may get, list and watch LMEvalJobs")

    def _enable(self, services: list[str]) -> None:
        for key in {"command", "args"} & self.container.keys():
            words = self.container[key]
            values = {at + 1 for at, word in enumerate(words) if word == _FLAG}
            self.container[key] = [
                word for at, word in enumerate(words) if at not in values and word.partition("=")[0] != _FLAG
            ]
        self.container["args"] = [*self.container.get("args", ()), _FLAG, ",".join(services)]

    def _all(self, kind: str) -> list[Obj]:
        return [each for each in self.objects if each["kind"] == kind]


def _kserve_kind(kind: str, version: str) -> Obj:
    plural, group = f"{kind.lower()}s", "serving.kserve.io"
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": _CRD,
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": anything}],
        },
    }
