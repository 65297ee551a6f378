"""What the backends with real kubelets share: operators as Deployments, and leases of real nodes."""
