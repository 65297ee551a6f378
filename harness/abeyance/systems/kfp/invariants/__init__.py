"""What Kubeflow Pipelines promises."""
