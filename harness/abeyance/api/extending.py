"""What a team needs to add its own operator, job kind and invariants. See docs/extending.md."""

from abeyance.backends.host_pod import HostPod
from abeyance.components.own_operator import Operator
from abeyance.environments.extension import register
from abeyance.history import Change, World
from abeyance.invariants import Invariant
from abeyance.kinds import JobKind
from abeyance.kinds.base import PodSet
from abeyance.kube import ApiError, Kube, Ref
from abeyance.recorder import Watched
