# The checks of .ci/run, less the conformance suites, whose data is not in this repository.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install the oldest supported Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/install-tools
      - run: scripts/lint
      - run: ~/.cache/podgate/tools/bin/cargo-deny --locked check advisories
      - run: cargo test --workspace --no-fail-fast
      - run: scripts/test-live
      - run: scripts/test-node
      - run: scripts/test-install --debug
