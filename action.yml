name: Install kubecred
description: Installs a release of kubecred, checks its checksum, and puts it on PATH

inputs:
  version:
    description: The release to install, such as 0.1.0. The default is the action's own version
  from:
    description: An https:// address that holds a release's files, such as a mirror. It replaces `version`

runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.version }}
        FROM: ${{ inputs.from }}
        REPOSITORY: ${{ github.action_repository }}
      run: |
        fail() {
          echo "::error::$1"
          exit 1
        }
        if [[ -z $FROM ]]; then
          [[ -n $REPOSITORY ]] || fail "a local copy of the action needs the input 'from'"
          # Unlike the action's ref, this is also a version when the action is pinned to a commit.
          own=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
          VERSION=${VERSION:-$own}
          [[ $VERSION =~ ^v?[0-9][0-9A-Za-z.+-]*$ ]] || fail "the input 'version' is not a version such as $own"
          FROM=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v${VERSION#v}
        elif [[ -n $VERSION ]]; then
          fail "set either 'version' or 'from', not both"
        fi
        directory=$RUNNER_TEMP/kubecred-bin
        mkdir -p "$directory"
        # On Windows, pwd gives the form of the path that bash's PATH takes.
        PATH=$(cd "$directory" && pwd):$PATH sh "$GITHUB_ACTION_PATH/packaging/install.sh" --from "$FROM" --to "$directory"
        echo "$directory" >>"$GITHUB_PATH"
