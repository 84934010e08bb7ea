name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  linux-and-windows:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: packaging/build --all
      - name: See that the tag is the crate's version
        run: test -f "target/dist/kubecred-x86_64-unknown-linux-musl-$GITHUB_REF_NAME.tgz"
      - run: sudo packaging/check
      # Ubuntu forbids the user namespaces that the tests need.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: tests/shipped
      - run: |
          docker build --file packaging/Containerfile --tag kubecred target/stage/x86_64-unknown-linux-musl
          docker run --rm --read-only --tmpfs /shared:mode=1777 kubecred
      - uses: actions/upload-artifact@v4
        with:
          name: linux-and-windows
          path: target/dist/kubecred*
          if-no-files-found: error

  macos:
    strategy:
      matrix:
        include:
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
          - {runner: macos-15, target: aarch64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: packaging/build "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist/kubecred*
          if-no-files-found: error

  # So far these two binaries have run only under Wine and qemu.
  native:
    needs: linux-and-windows
    strategy:
      matrix:
        include:
          - {runner: windows-2025, target: x86_64-pc-windows-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: linux-and-windows
      - name: Print a token from made-up keys
        run: |
          if [[ $RUNNER_OS == Windows ]]; then unzip -q "$STEM.zip"; else tar -xzf "$STEM.tgz"; fi
          "$STEM/kubecred" eks --cluster-name demo --region eu-west-1 | grep -F k8s-aws-v1.
        env:
          STEM: kubecred-${{ matrix.target }}-${{ github.ref_name }}
          AWS_ACCESS_KEY_ID: AKIDEXAMPLE
          AWS_SECRET_ACCESS_KEY: example

  draft:
    needs: [linux-and-windows, macos, native]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      # These two sign the provenance and store it.
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: |
          home=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY
          packaging/checksums dist
          packaging/manifests dist "$home/releases/download/$GITHUB_REF_NAME" "$home"
      - uses: actions/attest-build-provenance@v4
        with:
          subject-path: dist/*
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
