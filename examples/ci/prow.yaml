# A presubmit for Kueue's repository. It needs no Docker and no privileges.
# Replace OWNER and REF with your copy of Abeyance, and IMAGE with one that has Go, make and Python 3.11 or later.
presubmits:
  kubernetes-sigs/kueue:
    - name: pull-kueue-abeyance-gate
      always_run: true
      decorate: true
      extra_refs:
        - {org: OWNER, repo: abeyance, base_ref: REF, path_alias: abeyance}
      spec:
        containers:
          - image: IMAGE
            command: [bash, -ec]
            args:
              - |
                make build
                python3 -m venv .abeyance
                .abeyance/bin/pip install -q "$GOPATH/src/abeyance"
                exec .abeyance/bin/abeyance run kueue --profile gate --use kueue=. --baseline kueue=v0.17.8 \
                  --out "$ARTIFACTS/abeyance"
            resources:
              requests: {cpu: "4", memory: 6Gi}
