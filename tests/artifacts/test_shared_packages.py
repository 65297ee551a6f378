"""A library at another version is compiled again, and with it everything that imports it."""

import re

import pytest

from abeyance.artifacts.pins import pins


def libraries(name):
    tool = pins().go[name]
    return dict(re.findall(r"(?m)^\t(\S+) (v\S+) // indirect", (tool.directory(tool.default) / "go.mod").read_text()))


@pytest.mark.parametrize("name", ["etcd", "kwok"])
def test_first_run_compiles_the_large_libraries_once(name):
    own, kueues = libraries(name), libraries("kueue")
    large = [each for each in own if each in kueues and each.startswith(("k8s.io", "google.golang", "golang.org"))]
    assert len(large) > 4
    assert {each: own[each] for each in large} == {each: kueues[each] for each in large}
