"""What scenarios of the views use."""

from abeyance.components.kueueviz import ORIGIN as FRONTEND_ORIGIN
from abeyance.scenario.views.accounts import token as account_token
from abeyance.scenario.views.agreement import agree
from abeyance.scenario.views.marks import with_kueueviz, with_views
