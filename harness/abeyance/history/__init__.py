"""The history: every change on every cluster, and what the scenario did meanwhile.

docs/reference/formats.md has the format.
"""

from abeyance.history.format import History as History
from abeyance.history.format import encode as encode
from abeyance.history.format import read as read
from abeyance.history.format import write as write
from abeyance.history.objects import Obj as Obj
from abeyance.history.objects import condition as condition
from abeyance.history.objects import dig as dig
from abeyance.history.objects import is_true as is_true
from abeyance.history.objects import owner_uids as owner_uids
from abeyance.history.order import merge as merge
from abeyance.history.records import FOREIGN_POD as FOREIGN_POD
from abeyance.history.records import Change as Change
from abeyance.history.records import ClusterInfo as ClusterInfo
from abeyance.history.records import ComponentInfo as ComponentInfo
from abeyance.history.records import End as End
from abeyance.history.records import Gap as Gap
from abeyance.history.records import Header as Header
from abeyance.history.records import Line as Line
from abeyance.history.records import Note as Note
from abeyance.history.records import Record as Record
from abeyance.history.records import Violation as Violation
from abeyance.history.summary import describe as describe
from abeyance.history.world import World as World
