"""The TrustyAI operator, which runs LMEvalJobs."""

from abeyance.systems.trustyai.install.component import TrustyAI

__all__ = ["TrustyAI"]
