# shellcheck shell=bash
# Functions that install tools. Source this from the root of the checkout.

# A folder of .lab is completely installed once it holds a copy of its package list.
is_installed() {
  [[ -f .lab/$1/pins && $(<".lab/$1/pins") == "$2" ]]
}

# from_conda FOLDER PACKAGE...
from_conda() {
  local folder=$1 installer
  shift
  ! is_installed "$folder" "$*" || return 0
  installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "$0: none of micromamba, mamba and conda is on PATH" >&2
    exit 1
  }
  echo "Installing into .lab/$folder: $*" >&2
  rm -rf ".lab/$folder"
  "$installer" create --yes --quiet --prefix "$PWD/.lab/$folder" \
    --override-channels --channel conda-forge "$@" >&2
  echo "$*" >".lab/$folder/pins"
}

# from_debian PROGRAM:PACKAGE... installs the packages whose program is not on PATH.
from_debian() {
  local pair packages=() as_root=()
  for pair in "$@"; do
    command -v "${pair%:*}" >/dev/null || packages+=("${pair#*:}")
  done
  ((${#packages[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing with apt-get: ${packages[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2
}
