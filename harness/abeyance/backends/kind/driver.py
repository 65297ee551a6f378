"""The one place that uses pytest-kind: `python driver.py NAME IMAGE KIND`, in the cluster's folder.

It is a program of its own because KindCluster writes into the working directory and to the terminal, and so that a
killed run's half-made cluster can be stopped from growing. Given `kind`, KindCluster downloads nothing.
"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    from pytest_kind import KindCluster  # type: ignore[import-untyped]

    name, image, kind = sys.argv[1:]
    try:
        KindCluster(name, Path("kind.kubeconfig").absolute(), image, Path(kind)).create("kind.yaml")
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # kind has said why.
    Path("created").touch()
