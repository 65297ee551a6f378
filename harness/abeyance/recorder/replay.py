"""Reading back the changes that a watch can no longer deliver.

An upgrade that changes a CRD makes the API server drop that kind's cache, and the new cache refuses to resume a watch
from before its start. etcd still has every revision, so comparing an exact list at each one yields the same events.
"""

from abeyance.history import Obj
from abeyance.kube import ApiError, Kube, Ref

#: Each revision costs one list.
_LONGEST = 2000


def replay(kube: Kube, ref: Ref, after: int, upto: int) -> list[tuple[str, Obj]] | None:
    """The events of a kind between two resource versions, as a watch gives them; None if any may be missing."""
    if upto - after > _LONGEST or (before := _exactly(kube, ref, after)) is None:
        return None
    events: list[tuple[str, Obj]] = []
    for version in range(after + 1, upto + 1):
        if (now := _exactly(kube, ref, version)) is None:
            return None
        for uid in before.keys() - now.keys():
            metadata = before[uid]["metadata"] | {"resourceVersion": str(version)}
            events.append(("DELETED", before[uid] | {"metadata": metadata}))
        for uid, obj in now.items():
            if int(obj["metadata"]["resourceVersion"]) == version:
                events.append(("MODIFIED" if uid in before else "ADDED", obj))
        before = now
    return events


def _exactly(kube: Kube, ref: Ref, version: int) -> dict[str, Obj] | None:
    try:
        query = {"resourceVersion": version, "resourceVersionMatch": "Exact"}
        answer = kube.request("GET", kube.path(ref), query=query)
    except ApiError as error:
        if error.code == 410:  # Compacted.
            return None
        raise
    if int(answer["metadata"]["resourceVersion"]) != version:
        return None
    typed = {"apiVersion": ref.api_version, "kind": ref.kind}
    return {item["metadata"]["uid"]: typed | item for item in answer["items"] or ()}
