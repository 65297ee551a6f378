"""conformance.json follows its schema, and reads back as it was written."""

import json
from dataclasses import replace

import pytest
from gate.verdicts import result, violation
from jsonschema import Draft202012Validator, ValidationError

from abeyance import paths
from abeyance.errors import InputError
from abeyance.reporting.answer import Ending
from abeyance.reporting.conformance import read_conformance, write_conformance

SCHEMA = (paths.DATA / "docs" / "conformance.schema.json").read_text()
REPORTS = paths.DATA / "reports"
COMMITTED = sorted(each for each in REPORTS.rglob("conformance.json") if not each.is_relative_to(REPORTS / "runs"))
RESULTS = [
    result(violation(), doubt="a gap"),
    result(violation(), name="test_b", defect="kueue-11140"),
    replace(result(name="test_c", version="v0.17.0"), upgraded=result().clusters),
    replace(result(name="test_d", not_run="blocked"), clusters={}),
]


def check(report):
    """Stricter than the published schema: a key that it does not describe is an error."""

    def closed(part):
        return part | {"additionalProperties": False} if "required" in part else part

    Draft202012Validator.check_schema(json.loads(SCHEMA))
    Draft202012Validator(json.loads(SCHEMA, object_hook=closed)).validate(report)


@pytest.fixture
def written(tmp_path):
    path = tmp_path / "conformance.json"
    write_conformance(path, RESULTS, totals={}, command="abeyance run", backend="local", seed=7)
    return path


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: path.parent.name)
def test_committed_report_is_valid_and_serves_as_a_baseline(path):
    check(json.loads(path.read_text()))
    results = read_conformance(path).scenarios
    sound = [replace(each, verdict="passed", violations=[]) for each in results]
    broken = {each.id for each in results if each.verdict in ("failed", "known defect")}
    assert {each.result.id for each in Ending(sound, "").answer(results).items} == broken


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: path.parent.name)
def test_report_with_no_stored_answer_gives_the_one_that_its_run_gave(path):
    assert read_conformance(path).answer.word == "passed"


@pytest.mark.parametrize(
    ("options", "complete", "status"),
    [
        ("", True, 0),
        (" --strict-status", True, 0),
        (" --strict", True, 1),
        (" --profile core", True, 3),
        ("", False, 3),
    ],
)
def test_early_report_is_weighed_as_its_command_says(tmp_path, options, complete, status):
    path = tmp_path / "early.json"
    write_conformance(tmp_path / "conformance.json", RESULTS[1:], totals={}, command="", backend="local")
    stored = json.loads((tmp_path / "conformance.json").read_text())
    del stored["answer"]
    path.write_text(json.dumps(stored | {"command": f"abeyance run{options}", "complete": complete}))
    assert read_conformance(path).answer.status == status


def test_written_report_is_valid(written):
    check(json.loads(written.read_text()))


def test_schema_refuses_another_verdict(written):
    with pytest.raises(ValidationError):
        check(json.loads(written.read_text().replace('"verdict": "passed"', '"verdict": "flaky"')))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_report_reads_back(written, encoding):
    written.write_text(written.read_text(), encoding, newline="\r\n")
    assert read_conformance(written.parent).scenarios == RESULTS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"scenarios": [', '"scenarios": ', "not valid JSON"),
        ("abeyance-conformance", "other", "not a conformance.json"),
        ('"version": 1', '"version": 2', "version 2"),
        ('"verdict": "passed"', '"verdict": "flaky"', "damaged.*flaky"),
        ('"environment": 0', '"environment": 9', "damaged"),
        ('"check": "never"', '"check": []', "check"),
        ('"claim":', '"clam":', "claim"),
    ],
)
def test_bad_report_is_named(written, old, new, message):
    written.write_text(written.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"conformance.json.*{message}"):
        read_conformance(written)
