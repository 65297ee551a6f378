name: Abeyance gate
description: Test a build of Kueue or the TrustyAI operator on real control planes, and fail on what it makes worse.

inputs:
  suites:
    description: The suites to run, separated by spaces.
    default: kueue
  profile:
    description: gate, core or extended. Empty for every scenario.
    default: gate
  use:
    description: What to test, one NAME=VALUE a line, as for --use.
    default: ""
  baseline:
    description: An earlier run's report, or sources to compare with, one NAME=VALUE a line.
    default: ""
  published:
    description: Take releases as upstream publishes them. With false, the pinned ones are compiled from their Go modules.
    default: "true"
  out:
    description: The folder for the results.
    default: abeyance-results

outputs:
  result:
    description: passed, failed, inconclusive or bad input.
    value: ${{ steps.run.outputs.result }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install Abeyance
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # setup-python leaves the job's own Python as it is, and so does not say where this one's library is.
        export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        "$PYTHON" -m venv "$RUNNER_TEMP/abeyance"
        "$RUNNER_TEMP/abeyance/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
        pins=$(cat "$GITHUB_ACTION_PATH"/clusters/pins.yaml "$GITHUB_ACTION_PATH"/clusters/tools/*/go.sum | sha256sum)
        echo "key=abeyance-$RUNNER_OS-$RUNNER_ARCH-${pins:0:16}-" >> "$GITHUB_OUTPUT"

    # The finished programs and manifests. Go's build cache is most of the rest, and is not needed again.
    - id: restore
      uses: actions/cache/restore@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      with:
        key: ${{ steps.install.outputs.key }}
        restore-keys: ${{ steps.install.outputs.key }}
        path: |
          ${{ runner.temp }}/abeyance-cache/conda/*-*
          ${{ runner.temp }}/abeyance-cache/manifests
          ${{ runner.temp }}/abeyance-cache/tools

    - id: run
      name: Run the scenarios
      shell: bash
      # Inputs reach the script as variables, so that none is ever read as a command.
      env:
        ABEYANCE_CACHE: ${{ runner.temp }}/abeyance-cache
        PYTHON: ${{ steps.python.outputs.python-path }}
        SUITES: ${{ inputs.suites }}
        PROFILE: ${{ inputs.profile }}
        USE: ${{ inputs.use }}
        BASELINE: ${{ inputs.baseline }}
        PUBLISHED: ${{ inputs.published }}
        OUT: ${{ inputs.out }}
      run: |
        export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        read -rd '' -a words <<< "$SUITES" || true
        each_line() {
          while read -r line; do
            if [[ -n $line ]]; then words+=("$1=$line"); fi
          done <<< "${2//$'\r'/}"
        }
        each_line --profile "$PROFILE"
        each_line --use "$USE"
        each_line --baseline "$BASELINE"
        if [[ $PUBLISHED != false ]]; then words+=(--published); fi
        status=0
        "$RUNNER_TEMP/abeyance/bin/abeyance" run "${words[@]}" --out "$OUT" || status=$?
        results=(passed failed "bad input")
        echo "result=${results[status]:-inconclusive}" >> "$GITHUB_OUTPUT"
        # Entries are named by their versions, so a cache with other contents gets another key.
        contents=$(cd "$ABEYANCE_CACHE" 2> /dev/null && printf '%s\n' {conda,manifests,tools}/*-*/ | sha256sum) || true
        echo "contents=${contents:0:16}" >> "$GITHUB_OUTPUT"
        exit "$status"

    # A step of its own, since actions/cache saves nothing when the gate fails.
    - if: >-
        !cancelled() && steps.run.outputs.contents &&
        steps.restore.outputs.cache-matched-key != format('{0}{1}', steps.install.outputs.key, steps.run.outputs.contents)
      uses: actions/cache/save@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      with:
        key: ${{ steps.install.outputs.key }}${{ steps.run.outputs.contents }}
        path: |
          ${{ runner.temp }}/abeyance-cache/conda/*-*
          ${{ runner.temp }}/abeyance-cache/manifests
          ${{ runner.temp }}/abeyance-cache/tools
