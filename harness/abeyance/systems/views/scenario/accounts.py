"""ServiceAccounts as which a scenario reads a view."""

from abeyance.kube import Ref
from abeyance.scenario.cluster import Cluster
from abeyance.waiting import poll


def account_token(cluster: Cluster, *, role: str = "", path: str = "") -> str:
    """The token of a new account. With `role`, it has that ClusterRole, which must let it get `path`."""
    account = cluster.create({"apiVersion": "v1", "kind": "ServiceAccount"})
    if role:
        cluster.create(
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "ClusterRoleBinding",
                "roleRef": {"kind": "ClusterRole", "name": role},
                "subjects": [{"kind": account.kind, "name": account.name, "namespace": account.namespace}],
            }
        )
        # A server that asks too early remembers the refusal for half a minute.
        reviews = cluster.kube.path(Ref("authorization.k8s.io/v1", "SubjectAccessReview"))
        user = f"system:serviceaccount:{account.namespace}:{account.name}"
        review = {"spec": {"user": user, "nonResourceAttributes": {"verb": "get", "path": path}}}
        poll(f"{role} to allow {path}", lambda: cluster.kube.request("POST", reviews, body=review)["status"]["allowed"])
    return cluster.kube.token(account.namespace, account.name)


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}
