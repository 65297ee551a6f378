# Patches kind's own kubelet configuration.
kind: KubeletConfiguration
# The API serves only a container's newest log file.
containerLogMaxSize: 200Mi
