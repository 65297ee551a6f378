"""What scenarios of the views use."""

from abeyance.systems.views.install.kueueviz import ORIGIN as FRONTEND_ORIGIN
from abeyance.systems.views.scenario.accounts import token as account_token
from abeyance.systems.views.scenario.agreement import agree
from abeyance.systems.views.scenario.marks import with_kueueviz, with_views
