"""The one place that touches the `kubernetes` client. Everything in and out is a plain dict."""

from abeyance.kube.apply import apply_all, delete_all
from abeyance.kube.client import Kube
from abeyance.kube.ref import Ref
from abeyance.kube.transport import ApiError, Throttled, Unreachable, Watch, tolerating

__all__ = ["ApiError", "Kube", "Ref", "Throttled", "Unreachable", "Watch", "apply_all", "delete_all", "tolerating"]
