"""A stand-in for the TrustyAI operator, for testing how one is installed. It evaluates nothing.

It answers each LMEvalJob with a status that says how it was started.
"""

import base64
import json
import os
import ssl
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

BUILD = "unnamed"
JOBS = "/apis/trustyai.opendatahub.io/v1alpha1"

config = json.loads(Path(os.environ["KUBECONFIG"]).read_text())
cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
trust = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
opener = build_opener(ProxyHandler({}), HTTPSHandler(context=trust))
namespace = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace").read_text()


def call(method, path, body=None):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/merge-patch+json"}
    request = Request(cluster["server"] + path, body and json.dumps(body).encode(), headers, method=method)
    with opener.open(request) as answer:
        return json.load(answer)


while True:
    with suppress(OSError):
        settings = call("GET", f"/api/v1/namespaces/{namespace}/configmaps/stand-in")["data"]
        said = {"build": BUILD, "namespace": namespace, "arguments": sys.argv[1:], "settings": settings}
        for job in call("GET", f"{JOBS}/lmevaljobs")["items"]:
            if "status" not in job:
                path = f"{JOBS}/namespaces/{job['metadata']['namespace']}/lmevaljobs/{job['metadata']['name']}/status"
                call("PATCH", path, {"status": {"state": "Suspended", "message": json.dumps(said)}})
    time.sleep(0.2)
