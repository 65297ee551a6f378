"""Every timeout, in seconds. Each bounds a wait that ends on an event; none is ever slept through."""

#: For an `eventually` to hold, or the witness of a `never` to come.
CLAIM = 30.0
#: For what a controller does in one step, where waiting out CLAIM on a known defect would only cost time.
PROMPT = 5.0
#: The same for a step that crosses clusters: a manager batches the news from its workers for a second.
RELAYED = 10.0
#: For a pipeline's run to get somewhere. Each of its tasks takes two pods, one after the other.
PIPELINE = 300.0
#: For one API request. Longer than a webhook's 10 s, so that the server's own error arrives.
REQUEST = 20.0
#: For an API server that answers 429 to take a request.
THROTTLED = 20.0
#: For every watch to show that it is complete.
FENCE = 20.0
#: For a watch to bring what a list has shown. After that, a bookmark is the quicker way.
LISTED = 1.0
#: For the watches to bring every change up to the present. After that, one is probably of a kind that none watches.
COUNTED = 0.25
#: For the audit log to name a change's writer, from the change's arrival.
AUDITED = 0.5
#: The server ends each watch after this long, so a connection that stays silent for longer is dead.
WATCH = 60
#: For more of an image to arrive from its registry.
STALL = 60.0
#: For a process or a component to become ready.
STARTUP = 120.0
#: For a scenario's objects to go.
TEARDOWN = 30.0
#: For open obligations to close, or to be decided by a witness.
REST = 120.0
#: While a watched command runs: how often its history is judged, and when an open obligation gets a witness.
LOOK_EVERY, LONG_OPEN = 2.0, 8.0
#: For a process or a thread to end once told to.
STOP = 10.0
#: For the processes that a watched command leaves behind to end by themselves.
STRAGGLERS = 10.0
#: For a lock that is held only while files are written or clusters removed.
LOCK = 600.0
#: Until a wait for a lock says who holds it.
LOCK_NOTICE = 30.0
#: How often a wait looks whether the operators are alive.
HEALTH_EVERY = 0.5

#: The longest chain of writes that one wait may be waiting for.
_WRITES_PER_WAIT = 30


def paced(within: float, slowest_write: float) -> float:
    """A wait's time on a cluster where a write has taken this long. A starved machine is not the operator's fault."""
    return max(within, min(round(_WRITES_PER_WAIT * slowest_write), STARTUP))
