"""The action runs where Kueue's does: under Kubernetes' rules for actions, and on self-hosted runners."""

import re
import subprocess

import pytest

from abeyance import paths
from abeyance.files import parse_yaml


@pytest.mark.parametrize("file", ["action.yml", "examples/ci/github.yml"])
def test_actions_are_pinned_to_commits(file):
    used = set(re.findall(r"uses: (.*)", (paths.DATA / file).read_text())) - {"OWNER/abeyance@REF"}
    assert used
    assert [each for each in used if not re.fullmatch(r"\S+@[0-9a-f]{40} # v[\d.]+", each)] == []


def step(name):
    (action,) = parse_yaml((paths.DATA / "action.yml").read_text(), "action.yml")
    return next(each for each in action["runs"]["steps"] if each.get("id") == name)


@pytest.mark.parametrize(("given", "words"), [("true", "run kueue --published"), ("false", "run kueue")])
def test_action_compiles_only_if_asked(tmp_path, given, words):
    (stand_in := tmp_path / "abeyance/bin/abeyance").parent.mkdir(parents=True)
    stand_in.write_text('#!/bin/sh\necho "$@"\n')
    stand_in.chmod(0o755)
    env = {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": "outputs", "SUITES": "kueue", "PUBLISHED": given, "OUT": "o"}
    ran = subprocess.run(["bash", "-ec", step("run")["run"]], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == f"{words} --out o\n"


@pytest.mark.parametrize(("name", "program"), [("install", "python/bin/python"), ("run", "abeyance/bin/abeyance")])
def test_python_finds_its_library(tmp_path, name, program):
    (stand_in := tmp_path / program).parent.mkdir(parents=True)
    stand_in.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\nexit 1\n')
    stand_in.chmod(0o755)
    env = {
        key: str(tmp_path / "python/bin/python") for key, value in step(name)["env"].items() if "python-path" in value
    }
    env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": str(tmp_path / "outputs"), "LD_LIBRARY_PATH": "/theirs"}
    ran = subprocess.run(["bash", "-ec", step(name)["run"]], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == f"{tmp_path}/python/lib:/theirs\n"
