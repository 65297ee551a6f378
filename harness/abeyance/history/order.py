"""Putting records in the order in which things happened.

Watches on different kinds run at different speeds, so arrival order is no evidence. Within one cluster, resource
versions give the true order. Between clusters, and between changes and notes, time gives only a likely one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from abeyance.history.records import Change, Gap, Record


def merge(records: Iterable[Record]) -> list[Record]:
    """Order each cluster's changes by resource version, and interleave everything by time."""
    clusters: dict[str, list[Change | Gap]] = defaultdict(list)
    merged: list[Record] = []
    others: list[Record] = []
    for record in records:
        if isinstance(record, Change | Gap):
            clusters[record.cluster].append(record)
        else:
            others.append(record)
    for stream in clusters.values():
        stream.sort(key=_place)
        # A change happened no later than the arrival of any change that followed it.
        latest = math.inf
        for index in reversed(range(len(stream))):
            latest = min(latest, stream[index].t)
            if latest < stream[index].t:
                stream[index] = replace(stream[index], t=latest)
        merged += stream
    return sorted(merged + others, key=lambda record: record.t)


def _place(record: Change | Gap) -> tuple[bool, int, bool]:
    if isinstance(record, Gap):
        return True, record.after, True
    return record.op != "found", record.rv, False
