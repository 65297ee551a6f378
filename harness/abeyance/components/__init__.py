"""One module per system under test: where it comes from, how it is configured, and when it is ready."""

from abeyance.components.base import Component
from abeyance.components.catalogue import COMPONENTS, check_use, check_versions
from abeyance.components.kueue import Kueue

__all__ = ["COMPONENTS", "Component", "Kueue", "check_use", "check_versions"]
