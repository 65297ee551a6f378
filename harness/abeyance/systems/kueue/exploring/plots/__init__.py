"""Plots bring queues and jobs to a limit, where one wrong decision shows. They claim nothing."""
