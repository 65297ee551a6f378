"""What scenarios of the TrustyAI operator use."""

from abeyance.scenario.blocking import blocked_by
from abeyance.systems.trustyai.install import TrustyAI
from abeyance.systems.trustyai.scenario.admin import (
    AS_SHIPPED,
    WITH_JOB_MANAGER,
    WITHOUT_KUEUE,
    TrustyAIAdmin,
    with_job_manager,
)
from abeyance.systems.trustyai.scenario.evaluations import (
    completed,
    evaluation_sentinel,
    lm_eval_job,
    reports,
    reports_started,
    reports_suspended,
    suspending_evaluation,
)
