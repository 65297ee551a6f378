"""All that `from abeyance import ...` offers."""

from abeyance.api.core import *
