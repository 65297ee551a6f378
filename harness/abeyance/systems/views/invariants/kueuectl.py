"""What kueuectl prints."""

import re
from collections.abc import Mapping
from itertools import pairwise

from abeyance.systems.views.invariants import tables
from abeyance.systems.views.invariants.facts import Reading, Subject, names

_COUNTS = {"pending": "PENDING WORKLOADS", "admitted": "ADMITTED WORKLOADS"}
_COLUMNS = {
    "ResourceFlavor": {"node labels": "NODE LABELS"},
    "ClusterQueue": {"cohort": "COHORT", "active": "ACTIVE", **_COUNTS},
    "LocalQueue": {"cluster queue": "CLUSTERQUEUE", **_COUNTS},
    "Workload": {"job": "JOB NAME", "local queue": "LOCALQUEUE", "cluster queue": "CLUSTERQUEUE", "state": "STATUS"},
}
_POSITION = "POSITION IN QUEUE"
_DESCRIBED = {"pending": "Pending Workloads", "admitted": "Admitted Workloads", "reserving": "Reserving Workloads"}


def rows(output: str) -> list[tables.Row]:
    """Cells may be empty or hold spaces, so they are cut where the headings begin."""
    header, *lines = output.splitlines() or [""]
    starts = [match.start() for match in re.finditer(r"\S+(?: \S+)*", header)]
    spans = [slice(*each) for each in pairwise([*starts, None])]
    return [{header[span].strip(): line[span].strip() for span in spans} for line in lines]


def listed(kind: str, outputs: Mapping[str, str]) -> Reading:
    """`kueuectl list KIND`. Each output is by the namespace that was asked for, if one was."""
    table = [{"NAMESPACE": namespace, **row} for namespace, output in outputs.items() for row in rows(output)]

    def subject(row: tables.Row) -> Subject:
        return Subject(kind, row["NAME"], row["NAMESPACE"])

    reading = tables.read(kind, _COLUMNS[kind], table, subject)
    if kind == "Workload":
        reading.fields = {kind: {**_COLUMNS[kind], "position in local queue": _POSITION}}
        for row in table:
            if row[_POSITION]:
                reading.say(subject(row), "position in local queue", tables.number(row[_POSITION]))
    return reading


def pods(workload: Subject, output: str) -> Reading:
    """`kueuectl list pods --for JOB`."""
    reading = Reading({"Workload": {"pods": "the list of pods"}}, [workload])
    reading.say(workload, "pods", names(row["NAME"] for row in rows(output)))
    return reading


def described(queue: Subject, output: str) -> Reading:
    """`kueuectl describe`, of either kind of queue."""
    above = {"cohort": "Cohort Name"} if queue.kind == "ClusterQueue" else {"cluster queue": "Cluster Queue"}
    lines = dict(re.findall(r"^  (\w[\w ]*): +(\S.*)$", output, re.MULTILINE))
    reading = tables.read(queue.kind, _DESCRIBED | above, [{"Cohort Name": ""} | lines], lambda _: queue)
    reading.about = [queue]
    return reading
