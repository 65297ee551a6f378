import json

import pytest

from abeyance.errors import InputError
from abeyance.files.manifests import parse_manifests, read_manifests

TEXT = """\
# A team's account
apiVersion: v1
kind: ServiceAccount
metadata: {name: one}
---
---
apiVersion: v1
kind: List
items:
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: two
    uid: abc
    finalizers: [example.com/keep]
    managedFields: [{manager: kubectl}]
  spec:
    selector: {matchLabels: {controller-uid: abc}}
    template:
      metadata: {labels: {controller-uid: abc, app: two}}
  status: {active: 1}
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_each_object_and_field_knows_its_line(tmp_path, encoding, newline):
    (file := tmp_path / "a.yaml").write_text(TEXT, encoding=encoding, newline=newline)
    (tmp_path / ".hidden.yaml").write_text("[")
    (tmp_path / "README.md").write_text("[")
    one, two = read_manifests(tmp_path)
    assert [one.place(), two.place(), two.place("spec", "template", "absent")] == [f"{file}:{n}" for n in (2, 10, 19)]


def test_what_the_server_added_is_left_out():
    created = parse_manifests(TEXT, "a")[1].creatable()
    assert created["metadata"] == {"name": "two"}
    assert created["spec"] == {"template": {"metadata": {"labels": {"app": "two"}}}}
    assert "status" not in created


def test_json_values_may_follow_one_another():
    listed = {"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "a"}}]}
    text = json.dumps(listed) + "\n" + json.dumps({"apiVersion": "v1", "kind": "Node"}, indent="\t")
    assert [(each.object["kind"], each.place()) for each in parse_manifests(text, "a")] == [
        ("Pod", "a:1"),
        ("Node", "a:2"),
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nkind: Job", "a:2: not a Kubernetes object: it has no apiVersion"),
        ("hello", "a:1: not a Kubernetes object"),
        ("apiVersion: v1\nkind: Pod\nmetadata:\n  name: 12", "a:4: metadata.name must be text"),
        ("a: 1\n b: 2", "a, line 2: not valid YAML"),
    ],
)
def test_a_mistake_names_its_line(text, said):
    with pytest.raises(InputError, match=said):
        parse_manifests(text, "a")
