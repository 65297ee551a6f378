"""What every scenario uses: jobs, queues, conditions, witnesses and marks."""

from abeyance import timeouts
from abeyance.backends import POD_IMAGE, Need, Node
from abeyance.environments import Environment
from abeyance.history import condition, dig, is_true
from abeyance.judge.quantity import parse_quantity
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.condition import Condition, Witness
from abeyance.scenario.conditions import (
    failed,
    gone,
    has_condition,
    has_pod,
    has_status,
    ready,
    running,
    satisfies,
    succeeded,
    suspended,
    unschedulable,
)
from abeyance.scenario.handle import Handle
from abeyance.scenario.marks import alone, core, environment, extended, gate, needs, nodes
from abeyance.systems.kueue.install.component import OLD_API, Kueue
from abeyance.systems.kueue.scenario.admin import KueueAdmin, Queue
from abeyance.systems.kueue.scenario.conditions import (
    admitted,
    deactivated,
    evicted,
    finished,
    has_workload,
    pending,
    preempted,
    reserved,
)
from abeyance.systems.kueue.scenario.jobs import GPU, job, pod, pod_template, workload
from abeyance.systems.kueue.scenario.queues import Quota, cluster_queue, kueue_object
from abeyance.systems.kueue.scenario.witnesses import declined, sentinel
