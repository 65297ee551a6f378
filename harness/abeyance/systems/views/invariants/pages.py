"""What the tables on KueueViz's pages say. Each function takes every row of the page."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from abeyance.judge.quantity import parse_quantity
from abeyance.systems.views.invariants import tables
from abeyance.systems.views.invariants.facts import Reading, Subject, names, pool
from abeyance.systems.views.invariants.tables import Row

_COUNTS = {"pending": "Pending Workloads", "admitted": "Admitted Workloads", "reserving": "Reserving Workloads"}
_AMOUNTS = {"quota": "Nominal Quota", "usage": "Usage", "borrowed": "Borrowed"}
_LIMITS = {"borrowing limit": "Borrowing Limit", "lending limit": "Lending Limit"}


def cluster_queues(rows: Sequence[Row]) -> Reading:
    columns = {"cohort": "Cohort", "flavors": "Flavors", **_COUNTS}
    reading = _table("ClusterQueue", columns, rows)
    reading.fields = {"ClusterQueue": {**columns, "percent used": "the percentage"}}
    for row in rows:
        for resource, text in row.items():
            if text.endswith("%"):
                reading.say(_subject("ClusterQueue", row), "percent used", tables.number(text[:-1]), resource)
    return reading


def cluster_queue(subject: Subject, rows: Sequence[Row]) -> Reading:
    reading = Reading({"ClusterQueue": _AMOUNTS | _LIMITS}, [subject])
    for row in _having(rows, "Nominal Quota"):
        for field, heading in (_AMOUNTS | _LIMITS).items():
            amount = parse_quantity(row[heading]) if row[heading] else math.inf
            reading.say(subject, field, amount, pool(row["Flavor"], row["Resource"]))
    return reading


def cohorts(rows: Sequence[Row]) -> Reading:
    """A cohort has a row for each of its queues, or one row that says that it has none."""
    reading = Reading({"Cohort": {"parent": "Parent", "cluster queues": "Cluster Queue Name"}})
    members: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        members[row["Cohort Name"], row["Parent"]] += [row["Cluster Queue Name"]] * (row["Number of Queues"] != "0")
    for (name, parent), queues in members.items():
        reading.say(Subject("Cohort", name), "parent", "" if parent == "-" else parent)
        reading.say(Subject("Cohort", name), "cluster queues", names(queues))
    return reading


def resource_flavors(rows: Sequence[Row]) -> Reading:
    return _table("ResourceFlavor", {"exists": "Name"}, rows)


def local_queues(rows: Sequence[Row]) -> Reading:
    columns = {"cluster queue": "Cluster Queue", **_COUNTS}
    reading = _table("LocalQueue", columns, rows)
    reading.fields, reading.sparse = {"LocalQueue": {**columns, "total usage": "the usage"}}, True
    for row in rows:
        for resource in row.keys() - {*columns.values(), "Namespace", "Name", "Actions"}:
            if row[resource] != "-":
                reading.say(_subject("LocalQueue", row), "total usage", parse_quantity(row[resource]), resource)
    return reading


def local_queue(subject: Subject, rows: Sequence[Row]) -> Reading:
    if not _having(rows, "Flavor Name"):
        raise ValueError("the page has no table of flavors")
    reading = Reading({"LocalQueue": {"workloads": "the list of Workloads"}}, [subject])
    reading.say(subject, "workloads", names(row["Name"] for row in _having(rows, "Name")))
    return reading


def workloads(rows: Sequence[Row]) -> Reading:
    return _table("Workload", {"local queue": "Queue Name", "priority": "Priority"}, rows)


def workload_states(rows: Sequence[Row]) -> Reading:
    return _table("Workload", {"state": "Status", "preempted": "Preempted"}, rows)


def dashboard(rows: Sequence[Row]) -> Reading:
    columns = {"local queue": "Queue Name", "admitted by": "Cluster Queue Admission"}
    return _table("Workload", columns, _having(rows, "Queue Name"))


def _table(kind: str, columns: Mapping[str, str], rows: Sequence[Row]) -> Reading:
    return tables.read(kind, columns, rows, lambda row: _subject(kind, row))


def _subject(kind: str, row: Row) -> Subject:
    return Subject(kind, row["Name"], row.get("Namespace", ""))


def _having(rows: Sequence[Row], heading: str) -> list[Row]:
    return [row for row in rows if heading in row]
