"""What shows Kueue's state to people: metrics, the visibility API, kueuectl and KueueViz."""
