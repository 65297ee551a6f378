"""For scenarios that upgrade an operator."""

from abeyance.environments.upgrade import BeforeUpgrade
from abeyance.scenario.upgrade import upgrade
