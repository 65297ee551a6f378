import json

import pytest

from abeyance.recorder.scrub import scrub

JWT = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJzM2NyM3QifQ.s3cr3t"


@pytest.mark.parametrize(
    "value",
    [
        {"kind": "Secret", "data": {"a": "s3cr3t"}, "stringData": {"b": "s3cr3t"}},
        {"env": [{"name": "HF_TOKEN", "value": "s3cr3t"}]},
        {"env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": "s3cr3t"}]},
        {"modelArgs": [{"name": "api_key", "value": "s3cr3t"}]},
        {"args": ["--password=s3cr3t"]},
        {"args": ["--hf-token", "s3cr3t"]},
        {"command": ["sh", "-c", "curl -H 'Authorization: Bearer s3cr3t' x"]},
        {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": '{"value":"s3cr3t"}'}},
        {"message": f"rejected {JWT}"},
        {"url": "https://user:s3cr3t@example.com/repo"},
        {"key": "-----BEGIN EC PRIVATE KEY-----\ns3cr3t\n-----END EC PRIVATE KEY-----"},
    ],
)
def test_credential_is_removed(value):
    assert "s3cr3t" not in json.dumps(scrub(value))


@pytest.mark.parametrize(
    "value",
    [
        {"tolerations": [{"key": "nvidia.com/gpu", "value": "present"}]},
        {"env": [{"name": "TOKENIZERS_PARALLELISM", "value": "false"}]},
        {"env": [{"name": "HF_TOKEN", "valueFrom": {"secretKeyRef": {"name": "hub", "key": "token"}}}]},
        {"args": ["--max-tokens", "5", "https://example.com:8080/a@b"], "automountServiceAccountToken": False},
    ],
)
def test_everything_else_is_kept(value):
    assert scrub(value) == value
