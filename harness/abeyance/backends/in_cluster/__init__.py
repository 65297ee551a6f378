"""What the backends with real kubelets share: operators as Deployments, and real nodes on loan."""
