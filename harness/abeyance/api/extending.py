"""What a team needs to add its own operator, job kind and invariants. See docs/extending.md."""

from abeyance.backends.host_pod import HostPod
from abeyance.environments.extension import register
from abeyance.environments.own_operator import Operator
from abeyance.history import Change, World
from abeyance.judge import Invariant
from abeyance.judge.job_kind import JobKind, PodSet
from abeyance.kube import ApiError, Kube, Ref
from abeyance.recorder import Watched
