#!/usr/bin/env python3
"""The example's operator: a Task runs one pod, unless it is suspended. Yours takes its place, in any language."""

import time

from kubernetes import client, config

GROUP, VERSION = "example.abeyance.dev", "v1"


def reconcile(task, pod):
    """Create or remove the Task's pod, and return the phase to report."""
    metadata = task["metadata"]
    if pod and pod.status.phase in ("Succeeded", "Failed"):
        return pod.status.phase
    if task["spec"].get("suspend"):
        if pod:
            core.delete_namespaced_pod(pod.metadata.name, metadata["namespace"])
        return "Suspended"
    if not pod:
        owner = {"apiVersion": task["apiVersion"], "kind": "Task", "name": metadata["name"], "uid": metadata["uid"]}
        template = task["spec"]["template"]
        own = {"name": metadata["name"], "ownerReferences": [owner | {"controller": True}]}
        core.create_namespaced_pod(metadata["namespace"], template | {"metadata": template.get("metadata", {}) | own})
    return "Running"


def reconcile_all():
    tasks = custom.list_cluster_custom_object(GROUP, VERSION, "tasks")["items"]
    pods = core.list_pod_for_all_namespaces().items
    owned = {owner.uid: pod for pod in pods for owner in pod.metadata.owner_references or ()}
    for task in tasks:
        metadata, known = task["metadata"], task.get("status", {}).get("phase")
        if known in ("Succeeded", "Failed") or "deletionTimestamp" in metadata:
            continue
        try:
            if (phase := reconcile(task, owned.get(metadata["uid"]))) != known:
                place = GROUP, VERSION, metadata["namespace"], "tasks", metadata["name"]
                custom.patch_namespaced_custom_object_status(*place, {"status": {"phase": phase}})
        except client.ApiException as error:
            print(f"{metadata['name']}: {error.reason}", flush=True)


config.load_config()
core, custom = client.CoreV1Api(), client.CustomObjectsApi()
while True:
    try:
        reconcile_all()
    except client.ApiException as error:
        print(f"listing: {error.reason}", flush=True)
    time.sleep(0.2)
