"""Multiplying a matrix out, resuming it, and its exit status. A stand-in takes the place of each cell's run."""

import shutil
import sys
from pathlib import Path

import pytest
from gate.verdicts import result, violation
from markdown_it import MarkdownIt

from abeyance import paths
from abeyance.cli import qualification
from abeyance.cli.matrix import read_cells
from abeyance.errors import InputError
from abeyance.locks import editing
from abeyance.reporting import output
from abeyance.reporting.answer import Conclusion
from abeyance.reporting.conformance import write_conformance
from abeyance.settings import Settings

TWO = "use: [{kueue: v0.17.0}, {kueue: v0.17.8}]\nkubernetes: [1.34.3]\n"


def cells(text, encoding="utf-8", **settings):
    Path("m.yaml").write_text(text, encoding, newline="\r\n")
    return read_cells(Path("m.yaml"), Settings(**settings))


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def qualify(monkeypatch):
    """Each of `outcomes` says how the next run ends. Returns the exit status and the releases that were run."""

    def start(*outcomes, matrix=TWO, **chosen):
        left, ran = list(outcomes), []

        def stand_in_run(settings, _):
            outcome, release = dict(left.pop(0)), settings.use["kueue"]
            ran.append(release)
            output.prepare(settings.out)
            if outcome.pop("killed", False):
                return -9
            interrupted = outcome.pop("interrupted", False)
            problem = outcome.pop("problem", None)
            results = [result(*outcome.pop("violations", ()), **{"version": release} | outcome)]
            results += [] if interrupted else [result(name="test_b", version=release)]
            facts = {"totals": {("kueue", "core"): 2}, "command": "", "backend": "local", "complete": not interrupted}
            facts |= {"answer": Conclusion(3, "", [problem])} if problem else {}
            write_conformance(settings.out / "conformance.json", results, **facts)
            if interrupted:
                raise KeyboardInterrupt
            return 0

        monkeypatch.setattr(qualification, "run_child", stand_in_run)
        return qualification.run_qualification(cells(matrix, **chosen), Path("out"), []), ran

    return start


BROKEN = {"violations": [violation(claim="<script> | x")]}


@pytest.mark.parametrize(
    ("outcome", "status", "word", "repeated"),
    [
        ({}, 0, "conforms", False),
        (BROKEN, 1, "does not conform", False),
        (BROKEN | {"defect": "kueue-11140"}, 1, "does not conform", False),
        ({"not_run": "the backend lacks it"}, 3, "incomplete", False),
        ({"doubt": "no witness"}, 3, "inconclusive", True),
        ({"problem": "a file was skipped"}, 3, "a file was skipped", True),
        ({"killed": True}, 3, "inconclusive", True),
        ({"kubernetes": "v1.34.30"}, 3, "it ran on Kubernetes v1.34.30, not v1.34.3", True),
        ({"version": "v0.17.8"}, 3, "it ran on kueue v0.17.8, not v0.17.0", True),
    ],
)
def test_one_cell_decides_and_only_an_unfinished_one_is_repeated(qualify, capsys, outcome, status, word, repeated):
    assert qualify(outcome, {}) == (status, ["v0.17.0", "v0.17.8"])
    assert word in capsys.readouterr().out
    assert word in Path("out/qualification.md").read_text()
    assert qualify({}) == ((0, ["v0.17.0"]) if repeated else (status, []))


def test_interruption_stops_the_matrix_and_the_same_command_resumes(qualify, capsys):
    assert qualify({"interrupted": True}) == (3, ["v0.17.0"])
    assert "not started" in capsys.readouterr().out
    assert qualify({}, {"interrupted": True}) == (3, ["v0.17.0", "v0.17.8"])
    assert qualify({}) == (0, ["v0.17.8"])


def test_resuming_never_turns_a_failure_green(qualify, capsys):
    assert qualify(BROKEN | {"interrupted": True})[0] == 1
    assert qualify({}, {}) == (1, ["v0.17.0", "v0.17.8"])
    assert "in an unfinished attempt, failed: test_a" in capsys.readouterr().out
    assert qualify() == (1, [])
    assert "<script>" not in MarkdownIt().enable("table").render(Path("out/qualification.md").read_text())


STAND_IN_MANIFESTS = """
{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {controller_manager_config.yaml: "a: 1"}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {template: {spec: {containers: [{name: manager}]}}}}
"""


def test_a_rebuilt_program_is_qualified_afresh(qualify):
    Path("all.yaml").write_text(STAND_IN_MANIFESTS)
    matrix = "use: [{kueue: v0.17.8, kueue.binary: manager, kueue.manifests: all.yaml}]"
    Path("manager").write_text("one")
    Path("manager").chmod(0o755)
    assert [qualify(BROKEN, matrix=matrix), qualify(matrix=matrix)] == [(1, ["v0.17.8"]), (1, [])]
    Path("manager").write_text("two")
    assert qualify({}, matrix=matrix) == (0, ["v0.17.8"])


ONE = "use: [{kueue: v0.17.8}]"
RAN, REUSED = (0, ["v0.17.8"]), (0, [])


def test_changed_pins_are_qualified_afresh(qualify, monkeypatch):
    monkeypatch.setattr(paths, "CLUSTERS", Path(shutil.copytree(paths.CLUSTERS, "clusters")).absolute())
    assert [qualify({}, matrix=ONE), qualify(matrix=ONE)] == [RAN, REUSED]
    pins = paths.CLUSTERS / "pins.yaml"
    pins.write_text(pins.read_text().replace("1.34.3", "1.34.4"))
    assert qualify({}, matrix=ONE) == RAN


def test_changed_harness_is_qualified_afresh(user):
    shutil.copytree(Path(paths.__file__).parent, "copy/harness/abeyance")
    for name in ("suites", "fixtures", "clusters"):
        Path("copy", name).symlink_to(paths.DATA / name)
    Path("m.yaml").write_text(ONE)
    script = (
        "from pathlib import Path; from abeyance.cli import matrix, qualification as q, qualify;"
        "print(q.inputs(matrix.read_cells(Path('m.yaml'), qualify.Settings())[0]))"
    )
    user.env["PYTHONPATH"] = "copy/harness"
    digests = [user.execute([sys.executable, "-c", script], None).output for _ in range(2)]
    Path("copy/harness/abeyance/judge/new_rule.py").write_text("")
    assert digests[0] == digests[1] != user.execute([sys.executable, "-c", script], None).output


@pytest.mark.parametrize("changed", ["extension", "helper"])
def test_changed_extension_is_qualified_afresh(qualify, monkeypatch, tmp_path, changed):
    monkeypatch.syspath_prepend(tmp_path)
    files = {each: tmp_path / f"{each}_of_{changed}.py" for each in ("extension", "helper")}
    files["helper"].write_text("")
    files["extension"].write_text(f"import {files['helper'].stem}\n")
    given = {"matrix": ONE, "extension": files["extension"]}
    assert [qualify({}, **given), qualify(**given)] == [RAN, REUSED]
    files[changed].write_text("LIMIT = 2\n")
    assert qualify({}, **given) == RAN


@pytest.mark.parametrize(
    ("image", "second"), [("example.com/kueue:dev", RAN), (f"example.com/kueue@sha256:{'0' * 64}", REUSED)]
)
def test_image_is_taken_for_the_same_only_by_its_digest(qualify, image, second):
    Path("all.yaml").write_text(STAND_IN_MANIFESTS)
    matrix = f"use: [{{kueue: v0.17.8, kueue.image: '{image}', kueue.manifests: all.yaml}}]"
    assert [qualify({}, matrix=matrix), qualify({}, matrix=matrix)] == [RAN, second]


def test_rebuilt_archive_is_qualified_afresh(qualify):
    Path("pod.tar").write_text("one")
    given = {"matrix": ONE, "pod_image": "pod.tar"}
    assert [qualify({}, **given), qualify(**given)] == [RAN, REUSED]
    Path("pod.tar").write_text("two")
    assert qualify({}, **given) == RAN


def test_starting_afresh_keeps_what_someone_has_added(qualify):
    qualify(BROKEN | {"interrupted": True}, matrix=ONE)
    mine = Path("out") / cells(ONE)[0].name / "notes.txt"
    mine.write_text("keep")
    assert qualify({}, matrix=ONE)[0] == 1
    assert mine.read_text() == "keep"
    assert qualify({}, matrix=ONE, seed=1) == RAN
    assert mine.read_text() == "keep"


def test_someone_elses_files_are_left_alone(qualify):
    mine = Path("out") / cells(TWO)[0].name / "mine"
    mine.parent.mkdir(parents=True)
    mine.write_text("keep")
    with pytest.raises(InputError, match="did not write"):
        qualify()
    assert mine.read_text() == "keep"


def test_two_qualifications_do_not_share_a_folder(qualify):
    with editing(Path("out")), pytest.raises(InputError, match="another qualification"):
        qualify()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_matrix_multiplies_out(encoding):
    found = cells((paths.DATA / "reports" / "kueue-v0.17" / "matrix.yaml").read_text(), encoding)
    rows = ["kueue_core_kueue-v0.17.0", "kueue_core_kueue-v0.17.8", "upgrade_core_kueue-v0.17.0-to-kueue-v0.17.8"]
    assert [each.name for each in found] == [f"{row}_{minor}_local" for minor in ("1.33.4", "1.34.3") for row in rows]
    expected = "abeyance run --use kueue=v0.17.8 --use kubernetes=1.33.4 --upgrade-from kueue=v0.17.0"
    assert found[2].settings.command("run") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kubernets: [1.33.4]", "did you mean 'kubernetes'"),
        ("kubernetes: [1.30]", "a whole version"),
        ("suites: [kueu]", "did you mean 'kueue'"),
        ("suites: []", "nothing to qualify"),
        ("profiles: [gate]", "'core' or 'extended'"),
        ("use: [{kueue: v0.14.8}]", "the oldest release"),
        ("backends: [locl]", "did you mean 'local'"),
        ("upgrades: [{to: {kueue: v0.17.8}}]", "from: Field required"),
        ("upgrades: [{from: {kueue: nowhere}}]", "neither a release"),
        ("use: [{{kueue: {a: b}}: c}]", "a key must be text"),
        ("use:\n- kueue: {{ version }}", "a key must be text"),
        ("? [a, [b]]\n: c", "a key must be text"),
        ("", "expected one YAML document"),
    ],
)
def test_bad_matrix_is_named(text, message):
    with pytest.raises(InputError, match=f"m.yaml(, line .)?: .*{message}"):
        cells(text)


def test_table_names_the_kubernetes_that_ran_where_the_matrix_does_not(qualify):
    assert qualify({"kubernetes": "v1.34.3"}, matrix="use: [{kueue: v0.17.0}]\n")[0] == 0
    assert "| `1.34.3` |" in Path("out/qualification.md").read_text()
