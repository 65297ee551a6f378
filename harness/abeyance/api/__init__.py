"""All that `from abeyance import ...` offers."""

from abeyance.api.core import *
from abeyance.api.extending import *
from abeyance.api.holds import *
from abeyance.api.kfp import *
from abeyance.api.multikueue import *
from abeyance.api.trustyai import *
from abeyance.api.upgrade import *
from abeyance.api.views import *
