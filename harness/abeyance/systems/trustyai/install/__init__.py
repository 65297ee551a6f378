"""The TrustyAI operator, which runs LMEvalJobs."""
