"""The TrustyAI operator, which runs LMEvalJobs."""

from abeyance.components.trustyai.component import TrustyAI
from abeyance.components.trustyai.doctor import diagnose

__all__ = ["TrustyAI", "diagnose"]
