"""The views of Kueue's queues, as a scenario reads them."""
