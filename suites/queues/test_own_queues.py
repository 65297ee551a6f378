"""The queues of `--queues`. Each scenario asks one thing of every LocalQueue, and fills a column of the table."""

from abeyance import Node, alone, core, environment, gate, nodes
from abeyance.systems.queues import THROWAWAY
from abeyance.systems.queues.scenario.landing import Landing
from abeyance.systems.queues.scenario.quota import Borrowing, NominalQuota
from abeyance.systems.queues.scenario.reclaiming import Reclaiming

# Every scenario gets a node of its own. Here no pod may land on it.
pytestmark = [
    core,
    gate,
    alone,
    environment(THROWAWAY),
    nodes(Node(name="unused", taints=["abeyance.dev/unused:NoSchedule"])),
]


def test_queues_are_active(own_queues):
    """The files have no mistake, Kueue takes every object, and every LocalQueue that is not stopped is active."""
    own_queues.are_active()


def test_queues_get_their_nominal_quota(own_queues):
    """A Workload as large as the nominal quota of a flavor is given that quota."""
    own_queues.answer(NominalQuota)


def test_queues_borrow_up_to_their_limit_and_no_further(own_queues):
    """In an idle cohort a queue gets all that the limits allow, and not the smallest unit more."""
    own_queues.answer(Borrowing)


def test_queues_get_lent_quota_back(own_queues):
    """When others have borrowed a queue's nominal quota, asking for it preempts them."""
    own_queues.answer(Reclaiming)


def test_pods_land_on_a_node(own_queues):
    """A Job in each flavor runs on one of your nodes."""
    own_queues.answer(Landing)
