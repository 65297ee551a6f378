"""The queues suite's questions, misled about what one queue can get."""

from abeyance import Node, alone, environment, nodes, timeouts
from abeyance.systems.queues import THROWAWAY
from abeyance.systems.queues.scenario.quota import Borrowing

pytestmark = [alone, environment(THROWAWAY), nodes(Node(name="unused", taints=["unused:NoSchedule"]))]


def test_misled_about_limits(own_queues, monkeypatch):
    class Misled(Borrowing):
        def __init__(self, bench, given, aims, rows):
            super().__init__(bench, given, aims, rows)
            self.ceiling = self.quotas
            self.quotas.draw("training", "racked", {"example.com/gpu": 1})
            self.quotas.draw("physics", "spot", {"cpu": -1})
            monkeypatch.setattr(timeouts, "CLAIM", timeouts.PROMPT)

    own_queues.answer(Misled)
