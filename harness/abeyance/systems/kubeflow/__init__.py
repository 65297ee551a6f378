"""Kubeflow's PyTorchJob and MPIJob."""
