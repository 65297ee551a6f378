"""How to read a run of Kubeflow Pipelines: its Argo Workflow, its tasks, and what became of each."""
