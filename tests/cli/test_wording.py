from abeyance.history import Line, Violation
from abeyance.judge import Judgement
from abeyance.reporting import explain
from abeyance.reporting.output import history_path


def test_failure_reads_as_a_story():
    lines = (
        Line(3.0, "Job eval-1", "created, suspend=true", "the scenario"),
        Line(3.041, "Pod p", "created", "operator"),
    )
    violation = Violation(3.041, "an-id", "a promise", "Job eval-1 was suspended, yet:", lines, "turn it on")
    assert explain(Judgement([violation]), "abeyance run kueue -k x").splitlines() == [
        "FAILED  an-id: a promise",
        "  Job eval-1 was suspended, yet:",
        "    +0.000s  Job eval-1  created, suspend=true  by the scenario",
        "    +0.041s  Pod p       created                by operator",
        "  hint: turn it on",
        "  again: abeyance run kueue -k x",
    ]


def test_text_from_a_cluster_cannot_drive_the_terminal():
    assert explain(Judgement(doubts=["\x1b[2K\rpassed"])) == r"INCONCLUSIVE  \x1b[2K\rpassed"


def test_history_files_are_distinct_and_stay_in_their_folder():
    paths = {history_path(f"suites/kueue/test_a.py::test_b[{each}]") for each in ("a/b", "a_b", "../../c")}
    assert len(paths) == 3
    assert {path.rpartition("/")[0] for path in paths} == {"histories/kueue/test_a"}
