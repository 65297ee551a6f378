"""What the TrustyAI operator promises of an LMEvalJob, besides what holds for every kind of job."""
