"""kubectl's verbs on plain dicts."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from abeyance import timeouts
from abeyance.history import Obj
from abeyance.kube.access import Access
from abeyance.kube.ref import Ref
from abeyance.kube.transport import ApiError, Transport, Watch, tolerating


class Kube:
    """A client of one cluster, safe to share between threads. Every call may raise ApiError or Unreachable."""

    def __init__(self, way: Path | Access) -> None:
        """`way` may be a kubeconfig."""
        self.transport = Transport(way if isinstance(way, Access) else Access.by_kubeconfig(way))
        self._resources: dict[tuple[str, str], Obj] = {}

    def request(self, method: str, path: str, **options: Any) -> Obj:
        """Any request with a JSON answer. `options` are those of `Transport.open`."""
        answer: Obj = json.loads(self.transport.open(method, path, **options).data)
        return answer

    def text(self, path: str, **query: object) -> str:
        return self.transport.open("GET", path, query=query).data.decode(errors="replace")

    def get(self, ref: Ref) -> Obj:
        return self.request("GET", self.path(ref))

    def list(self, ref: Ref, *, selector: str = "", fields: str = "") -> tuple[list[Obj], int]:
        """The objects as they are now, and the resource version that "now" is."""
        answer = self.request("GET", self.path(ref), query={"labelSelector": selector, "fieldSelector": fields})
        items = [{"apiVersion": ref.api_version, "kind": ref.kind, **item} for item in answer["items"] or ()]
        return items, int(answer["metadata"]["resourceVersion"])

    def revision(self, ref: Ref) -> int:
        """The present resource version of the store that holds this kind."""
        return self.list(ref, selector="abeyance.dev/nothing")[1]

    def create(self, obj: Obj, *, dry_run: bool = False) -> Obj:
        query = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {})
        return self.request("POST", self.path(replace(Ref.of(obj), name="")), body=obj, query=query)

    def apply(self, obj: Obj) -> Obj:
        """Server-side apply, taking over any field that someone else set."""
        query = {"fieldManager": "abeyance", "force": "true"}
        path = self.path(Ref.of(obj))
        return self.request("PATCH", path, body=obj, query=query, content_type="application/apply-patch+yaml")

    def patch(self, ref: Ref, body: Any, *, status: bool = False, dry_run: bool = False, timeout: float = 0) -> Obj:
        """A merge patch, or a JSON patch if `body` is a list."""
        return self.request(
            "PATCH",
            self.path(ref) + ("/status" if status else ""),
            body=body,
            query={"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {}),
            content_type=f"application/{'merge' if isinstance(body, dict) else 'json'}-patch+json",
            timeout=timeout or timeouts.REQUEST,
        )

    def delete(self, ref: Ref) -> None:
        """Ask for the object and its dependents to go. One that is absent is no error."""
        with tolerating(404):
            self.request("DELETE", self.path(ref), query={"propagationPolicy": "Background"})

    def watch(self, ref: Ref, *, after: int, seconds: int = timeouts.WATCH, patient: bool = True) -> Watch:
        query = {"watch": "true", "resourceVersion": after, "allowWatchBookmarks": "true", "timeoutSeconds": seconds}
        path, timeout = self.path(ref), seconds + timeouts.STOP
        return Watch(self.transport.open("GET", path, query=query, timeout=timeout, stream=True, patient=patient))

    def token(self, namespace: str, service_account: str) -> str:
        """A token that outlasts any run or kept cluster."""
        path = self.path(Ref("v1", "ServiceAccount", service_account, namespace)) + "/token"
        token: str = self.request("POST", path, body={"spec": {"expirationSeconds": 365 * 86400}})["status"]["token"]
        return token

    def serves(self, group: str) -> bool:
        """`group` may end in a version, as an apiVersion does."""
        with tolerating(404):
            return bool(self.request("GET", f"/apis/{group}"))
        return False

    def may(self, verb: str, group: str, resource: str) -> bool:
        """Whether we are authorized to do that in all namespaces. `resource` may be such as `pods/log`."""
        name, _, part = resource.partition("/")
        asked = {"verb": verb, "group": group, "resource": name, "subresource": part}
        path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        return bool(self.request("POST", path, body={"spec": {"resourceAttributes": asked}})["status"]["allowed"])

    def namespaced(self, ref: Ref) -> bool:
        return bool(self._resource(ref)["namespaced"])

    def path(self, ref: Ref) -> str:
        resource = self._resource(ref)
        scope = f"/namespaces/{ref.namespace}" if ref.namespace and resource["namespaced"] else ""
        name = f"/{quote(ref.name, safe=':')}" if ref.name else ""
        return f"{_root(ref)}{scope}/{resource['name']}{name}"

    def _resource(self, ref: Ref) -> Obj:
        key = ref.api_version, ref.kind
        if key not in self._resources:
            for each in self.request("GET", _root(ref))["resources"]:
                if "/" not in each["name"]:
                    self._resources[ref.api_version, each["kind"]] = each
        if key not in self._resources:
            raise ApiError(404, f"the server has no kind {ref.kind} in {ref.api_version}")
        return self._resources[key]


def _root(ref: Ref) -> str:
    return f"/apis/{ref.api_version}" if "/" in ref.api_version else f"/api/{ref.api_version}"
