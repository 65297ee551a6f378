"""What the views' scenarios run on."""

import pytest

from abeyance.scenario.marks import environment
from abeyance.systems.views import VIEWS
from abeyance.systems.views.install.kueueviz import KueueViz, KueueVizFrontend

#: Kueue with its visibility server and its resource metrics.
with_views = environment(VIEWS)


def with_kueueviz(*, frontend: bool = False, secured: bool = False) -> pytest.MarkDecorator:
    """That Kueue and KueueViz's backend, as shipped unless `secured`; with `frontend`, its pages too."""
    return environment(*VIEWS.components, KueueViz(secured), *[KueueVizFrontend()] * frontend)
