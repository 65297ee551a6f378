"""What scenarios of the TrustyAI operator use."""

from abeyance.components.trustyai import TrustyAI
from abeyance.scenario.blocking import blocked_by
from abeyance.scenario.evaluations import (
    completed,
    evaluation_sentinel,
    lm_eval_job,
    reports,
    reports_started,
    reports_suspended,
    suspending_evaluation,
)
from abeyance.scenario.trustyai_admin import (
    AS_SHIPPED,
    WITH_JOB_MANAGER,
    WITHOUT_KUEUE,
    TrustyAIAdmin,
    with_job_manager,
)
