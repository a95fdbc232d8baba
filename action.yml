name: Set up Pentect
description: Installs Pentect and stores secrets in the job's broker, so that later steps can use them as $PENTECT_NAME.
inputs:
  import:
    description: Names of this step's environment variables to store, separated by spaces or lines.
    required: false
    default: ""
runs:
  using: composite
  steps:
    - name: Install Pentect
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/install.sh" --from "$GITHUB_ACTION_PATH" --prefix "$RUNNER_TEMP/pentect"
        echo "$RUNNER_TEMP/pentect/bin" >>"$GITHUB_PATH"
    - name: Store the secrets
      shell: bash
      env:
        NAMES: ${{ inputs.import }}
      run: |
        set -f
        flags=()
        for name in $NAMES; do flags+=(--from-env "$name"); done
        if ((${#flags[@]})); then pentect import "${flags[@]}"; fi
