#!/bin/sh
# Installs kubecred from a release, on Linux, on macOS, or in Git Bash on Windows.
#
# A shell reads up to the closing brace before it runs anything, so a truncated copy does nothing.
{
  set -eu

  # packaging/manifests fills this in, in the copy that is part of a release.
  release=''

  usage() {
    cat <<EOF
Usage: install.sh [--from URL] [--to DIR]

  --from URL  The https:// address that holds a release's files${release:+ (default: $release)}
  --to DIR    The directory to install into (default: ~/.local/bin)
EOF
  }

  say() {
    printf '%s\n' "$1" >&2
  }

  fail() {
    say "install.sh: $1"
    exit 1
  }

  has() {
    command -v "$1" >/dev/null
  }

  read_options() {
    directory=${HOME:+$HOME/.local/bin}
    while [ $# -gt 0 ]; do
      case $1 in
        -h | --help) usage && exit ;;
        --from) release=${2:-} ;;
        --to) directory=${2:-} ;;
        *) fail "$1 is not an option; there are --from URL and --to DIR" ;;
      esac
      [ -n "${2:-}" ] || fail "$1 needs a value"
      shift 2
    done
    case $release in
      https://?*) release=${release%/} ;;
      '') fail "this copy belongs to no release; pass a release's address with --from" ;;
      *) fail "$release is not an https:// address" ;;
    esac
    case $directory in
      '') fail "HOME is not set; pass a directory with --to" ;;
      \~ | \~/*) directory=$HOME${directory#\~} ;;
    esac
  }

  choose_target() {
    system=$(uname -s) processor=$(uname -m)
    # Under Rosetta, uname names the emulated processor.
    if [ "$system" = Darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then
      processor=arm64
    fi
    format=tgz unpacker=tar binary=kubecred
    case $system/$processor in
      Linux/x86_64) target=x86_64-unknown-linux-musl ;;
      Linux/aarch64 | Linux/arm64) target=aarch64-unknown-linux-musl ;;
      Darwin/x86_64) target=x86_64-apple-darwin ;;
      Darwin/arm64) target=aarch64-apple-darwin ;;
      MINGW*/x86_64 | MSYS*/x86_64) target=x86_64-pc-windows-gnu format=zip unpacker=unzip binary=kubecred.exe ;;
      *) fail "no release is built for $system on $processor; build kubecred with cargo" ;;
    esac
  }

  require_programs() {
    # wget is no substitute: it follows a redirect from HTTPS to HTTP.
    has curl || fail "curl is not installed"
    has "$unpacker" || fail "$unpacker is not installed"
    has sha256sum || has shasum || fail "neither sha256sum nor shasum is installed"
  }

  # The scratch directory is inside the destination, so that the last step is an atomic rename.
  make_scratch() {
    if ! mkdir -p -- "$directory" || ! absolute=$(CDPATH='' cd -- "$directory" && pwd) ||
      ! scratch=$(mktemp -d "$absolute/.kubecred.XXXXXX"); then
      fail "cannot write to $directory; choose another directory with --to"
    fi
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 1' HUP INT TERM
    directory=$absolute
    [ ! -d "$directory/$binary" ] || fail "$directory/$binary is a directory"
  }

  download() {
    curl --fail --silent --show-error --globoff --location --proto =https --proto-redir =https \
      --connect-timeout 15 --speed-limit 1 --speed-time 15 --max-time 300 --retry 2 --retry-max-time 60 \
      --output "$scratch/$1" "$release/$1" || fail "could not download $release/$1"
  }

  # Only SHA256SUMS tells the version, which is part of the archive's name.
  find_archive() {
    name="kubecred-$target-v[0-9][0-9A-Za-z.+-]*\\.$format"
    entry=$(tr -d '\r' <"$scratch/SHA256SUMS" | sed -n "s/^\\([0-9a-f]\\{64\\}\\) [ *]\\($name\\)\$/\\1 \\2/p")
    expected=${entry%% *} archive=${entry##* }
    [ -n "$entry" ] || fail "$release/SHA256SUMS has no checksum of an archive for $target"
    [ "$entry" = "$expected $archive" ] || fail "$release/SHA256SUMS lists several archives for $target"
  }

  sha256() {
    if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
  }

  # Prints the binary that is in the archive.
  unpack() {
    member=${archive%.*}/$binary
    case $format in
      tgz) tar -xzOf "$scratch/$archive" "$member" ;;
      zip) unzip -p "$scratch/$archive" "$member" ;;
    esac
  }

  check_path() {
    found=$(command -v "$binary") || found=''
    # shellcheck disable=SC3013 # Every sh has -ef, and POSIX has had it since 2024.
    [ ! "$found" -ef "$directory/$binary" ] || return 0
    case :$PATH: in
      *:"$directory":* | *:"$directory"/:*) ;;
      *) say "$directory is not on PATH. Add it in your shell's start-up file, so that kubectl finds kubecred." ;;
    esac
    [ -z "$found" ] || say "The command kubecred still runs $found."
  }

  read_options "$@"
  choose_target
  require_programs
  make_scratch

  download SHA256SUMS
  find_archive
  download "$archive"
  actual=$(sha256 <"$scratch/$archive")
  [ "$actual" = "$expected" ] || fail "the checksum of $archive is $actual, but SHA256SUMS says $expected"

  unpack >"$scratch/$binary" || fail "could not unpack $binary from $archive"
  chmod 755 "$scratch/$binary"
  if ! version=$("$scratch/$binary" --version) || [ -z "$version" ]; then
    fail "the $binary in $archive does not run in $directory"
  fi
  mv -f "$scratch/$binary" "$directory/$binary" || fail "could not replace $directory/$binary"
  say "Installed $version as $directory/$binary"
  check_path
}
