"""AppWrapper, which queues any group of objects as one job."""

from abeyance.environments.extension import register
from abeyance.systems.appwrapper.install import AppWrapperOperator
from abeyance.systems.appwrapper.kinds import AppWrapper

register(AppWrapperOperator, AppWrapper)
