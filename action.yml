name: Seawall check
description: Fail a pull request whose schema changes break a published data contract.
branding: {icon: shield, color: blue}

inputs:
  working-directory:
    description: The folder to run in. The other paths are relative to it.
    default: .
  base-ref:
    description: The branch whose contracts are the published ones.
    default: ${{ github.base_ref || github.event.merge_group.base_ref || github.event.repository.default_branch }}
  config:
    description: The settings file. By default seawall.yml.
  contracts:
    description: The folder of contracts. By default contracts.
  migrations:
    description: The folder of SQL migrations.
  dialect:
    description: The migrations' dialect.
  database:
    description: The URL of a scratch database that an earlier step has migrated.
  json-report:
    description: Also write the report to this file, for `seawall import-check`.
  sarif-report:
    description: Also write the report to this file, for code scanning.
  extras:
    description: Seawall's extras to install, such as `postgres` or `avro,protobuf`.
  python-version:
    description: The Python that runs Seawall. Later steps keep their own.
    default: "3.12"

# Inputs and branch names reach the scripts only as environment variables, so that none is run as code.
# With update-environment off, setup-python does not set LD_LIBRARY_PATH. Outside GitHub's own runners, its Python
# needs that to find libpython, so each step that runs Python sets it for itself.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install Seawall
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        "$PYTHON" -m venv "$RUNNER_TEMP/seawall"
        cd "$GITHUB_ACTION_PATH"
        "$RUNNER_TEMP/seawall/bin/python" -m pip install --quiet --disable-pip-version-check ".${EXTRAS:+[$EXTRAS]}"

    - name: Check the schema against its contracts
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BASE_REF: ${{ inputs.base-ref }}
        CONFIG: ${{ inputs.config }}
        CONTRACTS: ${{ inputs.contracts }}
        MIGRATIONS: ${{ inputs.migrations }}
        DIALECT: ${{ inputs.dialect }}
        DATABASE: ${{ inputs.database }}
        JSON_REPORT: ${{ inputs.json-report }}
        SARIF_REPORT: ${{ inputs.sarif-report }}
      run: |
        branch=${BASE_REF#refs/heads/}
        branch=${branch#origin/}
        if ! git check-ref-format "refs/heads/$branch"; then
          echo "::error title=Seawall::base-ref is empty or no branch name. Set it to the branch that this one merges into."
          exit 2
        fi

        # Notice is counted from the base branch's history, which the default checkout leaves out.
        shallow=$(git rev-parse --is-shallow-repository)
        fetch=(git fetch --quiet --no-tags)
        if [[ $shallow == true ]]; then fetch+=(--unshallow); fi
        if ! "${fetch[@]}" origin "+refs/heads/$branch:refs/remotes/origin/$branch"; then
          if [[ $shallow == true ]] || ! git show-ref --quiet --verify "refs/remotes/origin/$branch"; then
            echo "::error title=Seawall::The base branch cannot be fetched. Check base-ref, or check out with fetch-depth: 0."
            exit 2
          fi
          echo "Using the base branch as it was checked out."
        fi

        export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        check=("$RUNNER_TEMP/seawall/bin/seawall" check "--against=origin/$branch")
        if [[ -n $CONFIG ]]; then check+=("--config=$CONFIG"); fi
        if [[ -n $CONTRACTS ]]; then check+=("--contracts=$CONTRACTS"); fi
        if [[ -n $MIGRATIONS ]]; then check+=("--migrations=$MIGRATIONS"); fi
        if [[ -n $DIALECT ]]; then check+=("--dialect=$DIALECT"); fi
        if [[ -n $DATABASE ]]; then check+=("--database=$DATABASE"); fi

        status=0
        "${check[@]}" --format=github || status=$?
        if ((status > 1)); then exit "$status"; fi

        save() {
          local said saved=0
          said=$("${check[@]}" "--format=$1" "--output=$2" 2>&1) || saved=$?
          if ((saved > 1)); then echo "$said" >&2; exit "$saved"; fi
        }
        if [[ -n $JSON_REPORT ]]; then save json "$JSON_REPORT"; fi
        if [[ -n $SARIF_REPORT ]]; then save sarif "$SARIF_REPORT"; fi
        exit "$status"
