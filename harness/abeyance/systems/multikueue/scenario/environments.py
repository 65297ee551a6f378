"""The environments of MultiKueue's scenarios. They are few, since each change restarts Kueue on every cluster."""

from abeyance.scenario.marks import environment
from abeyance.systems.multikueue import MULTIKUEUE
from abeyance.systems.multikueue.install import MultiKueue

#: The impatient manager's, in seconds. It outlasts a manager's first attempt to reconnect, which comes after five.
WORKER_LOST_TIMEOUT = 10

#: The mark for a manager and its workers, with only the batch Job integration.
on_multikueue = environment(MULTIKUEUE)
#: As `on_multikueue`, with a manager that soon gives a worker up.
on_impatient_multikueue = environment(
    MultiKueue(workerLostTimeout=f"{WORKER_LOST_TIMEOUT}s", gcInterval="1s"), topology=MULTIKUEUE.topology
)
