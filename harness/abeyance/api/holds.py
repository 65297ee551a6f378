"""Forcing a race."""

from abeyance.scenario.holds import Write, creating, hold, nudge, unsuspending, updating_status
