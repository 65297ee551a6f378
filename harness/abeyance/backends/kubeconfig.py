"""Writing kubeconfigs."""

import base64

from abeyance.history import Obj


def kubeconfig(name: str, server: str, ca_pem: str, token: str) -> Obj:
    """A self-contained kubeconfig with one context, `name`."""
    cluster = {"server": server, "certificate-authority-data": base64.b64encode(ca_pem.encode()).decode()}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": token}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
