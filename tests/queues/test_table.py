"""The table of a run, and what it says against a baseline."""

from dataclasses import replace

import pytest
from browsing import texts
from gate.verdicts import result, violation

from abeyance.reporting.answer import Ending
from abeyance.reporting.conformance import read_conformance, write_conformance
from abeyance.reporting.markdown import markdown
from abeyance.reporting.page import write_page
from abeyance.reporting.runs import read_run
from abeyance.reporting.table import Cell, Table


def cell(row, verdict="passed", column="quota", lines=("yes",), **has):
    return Cell("LocalQueue", row, column, len(column), verdict, list(lines), has)


def run(*cells):
    return [replace(result(claims=1), cells=list(cells))]


def test_row_has_passed_only_if_all_of_it_was_tried():
    rows = {"a": "passed", "b": "not run", "c": "failed", "d": ""}
    table = Table([*(cell(name) for name in rows), *(cell(name, each, "borrows") for name, each in rows.items())])
    assert table.totals == "LocalQueues: 1 failed, 1 not tried in full, 2 passed"


def test_terminal_lines_up_cells_of_several_lines():
    table = Table([cell("a/x", lines=["cpu=1", "gpu=2"]), cell("a/x", column="borrows", lines=["\x1b[2K"])])
    assert table.text().splitlines() == [
        "LocalQueue  quota  borrows",
        r"a/x         cpu=1  \x1b[2K",
        "            gpu=2",
    ]


def test_summary_keeps_a_cell_within_its_column():
    text = markdown(Ending(run(cell("a", lines=["x | <b>", "y"])), "abeyance run").answer())
    assert text.endswith("| LocalQueue | quota |\n| --- | --- |\n| `a` | `x \u00a6 <b>`<br>`y` |\n")


def test_baseline_says_who_gains_and_loses_what():
    before = run(cell("a", gpu="4", memory="1Gi"), cell("b", gpu="4"), cell("gone", gpu="1"), cell("same", cpu="1"))
    now = run(cell("a", gpu="2", memory="2048Mi"), cell("b", gpu="4", nodes=""), cell("same", cpu="1000m"))
    answer = Ending(now, "").answer(before)
    assert list(map(str, answer.shifts)) == [
        "a gains memory: 1Gi -> 2048Mi",
        "a loses gpu: 4 -> 2",
        "b gains nodes",
        "gone loses gpu: 1 -> 0",
    ]
    assert "- `a loses gpu: 4 -> 2`" in markdown(answer)
    assert (answer.status, Ending(now, "", strict=True).answer(before).status) == (0, 1)


def test_what_is_no_longer_tried_is_undecided_and_what_is_newly_tried_is_no_gain():
    tried, untried = run(cell("a", gpu="4")), run(cell("a", "not run"))
    answer = Ending(untried, "").answer(tried)
    assert (answer.status, [each.change for each in answer.shifts]) == (3, ["undecided"])
    assert Ending(tried, "").answer(untried).shifts == []


@pytest.mark.parametrize(("cause", "status"), [("names vison", 0), ("names visoin", 1)])
def test_old_mistake_is_the_same_wherever_it_has_moved(cause, status):
    def mistaken(summary):
        return [result(violation("reference", "it names what exists", summary)), result(name="test_b", claims=1)]

    before, now = mistaken("my base/a.yaml:12: names vison"), mistaken(f"change/b.yml:40: {cause}")
    assert Ending(now, "").answer(before).status == status


def test_table_is_stored_and_is_text_on_the_page(tmp_path, visit):
    runs = {"before": run(cell("a", gpu="4")), "now": run(cell("a", lines=["<img src=x>"], gpu="2"))}
    for name, results in runs.items():
        write_conformance(tmp_path / name / "conformance.json", results, totals={}, command="", backend="local")
    assert read_conformance(tmp_path / "now").scenarios[0].cells == runs["now"][0].cells
    page = visit(write_page([read_run(tmp_path / "now")], tmp_path / "now", baseline=read_run(tmp_path / "before")))
    assert texts(page, "#table td") == ["a", "<img src=x>"]
    assert texts(page, "#table p") == ["a loses gpu: 4 -> 2"]
