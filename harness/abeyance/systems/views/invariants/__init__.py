"""What is true of the queues, and each view's answer in the same terms. `truth` is the oracle; the rest translate."""
