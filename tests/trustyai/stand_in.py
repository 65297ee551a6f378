"""The stand-in operator's program, and a source tree in the shape of the real one's."""

import io
import json
import sys
import tarfile
from pathlib import Path

GROUP = "trustyai.opendatahub.io"
RBAC = "rbac.authorization.k8s.io"


def program(build):
    source = Path(__file__).with_name("stand_in_operator.py").read_text()
    return f"#!{sys.executable}\n{source.replace('unnamed', build)}".encode()


def objects(services="TAS,LMES", image="operator.invalid/stand-in:1"):
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1alpha1", "served": True, "storage": True, "schema": anything, "subresources": {"status": {}}}
    names = {"kind": "LMEvalJob", "plural": "lmevaljobs"}
    arguments = ["--leader-elect", "--enable-services", services]
    container = {"name": "manager", "image": image, "command": ["/manager"], "args": arguments}
    placeholder = {"name": "stand-in", "namespace": "system"}
    rule = {"apiGroups": ["", GROUP], "resources": ["configmaps", "lmevaljobs", "lmevaljobs/status"], "verbs": ["*"]}

    def thing(api, kind, metadata=None, **fields):
        return {"apiVersion": api, "kind": kind, "metadata": dict(metadata or {"name": "stand-in"}), **fields}

    return [
        thing(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            {"name": f"lmevaljobs.{GROUP}"},
            spec={"group": GROUP, "scope": "Namespaced", "names": names, "versions": [version]},
        ),
        thing("v1", "ServiceAccount", placeholder),
        thing("v1", "ConfigMap", data={"lmes-pod-checking-interval": "10s", "lmes-driver-image": "driver.invalid/d:1"}),
        thing(f"{RBAC}/v1", "ClusterRole", rules=[rule]),
        thing(
            f"{RBAC}/v1",
            "ClusterRoleBinding",
            roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": "stand-in"},
            subjects=[{"kind": "ServiceAccount", **placeholder}],
        ),
        thing(
            "apps/v1",
            "Deployment",
            placeholder,
            spec={"template": {"spec": {"serviceAccountName": "stand-in", "containers": [container]}}},
        ),
    ]


def write_objects(file, found):
    file.write_text("\n---\n".join(map(json.dumps, found)))
    return file


def tree(folder, context="config", **options):
    """Three overlays, which differ in their services."""
    for overlay, services in {"odh": "TAS,LMES", "odh-kueue": "TAS,LMES,JOB_MGR", "lmes": "LMES"}.items():
        place = folder / context / "overlays" / overlay
        place.mkdir(parents=True)
        write_objects(place / "all.yaml", objects(services, **options))
        (place / "kustomization.yaml").write_text("resources: [all.yaml]")
    return folder


def tarball(folder):
    """As GitHub makes them, with one top directory."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        tar.add(folder, "owner-operator-0123abc")
    return content.getvalue()
