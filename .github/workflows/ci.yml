name: CI

on:
  push:
    branches: [main]
  pull_request:
  # Starting it by hand runs the checks before a release too.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          # The comparison of the API needs the last release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: .ci/run
      - if: github.event_name == 'workflow_dispatch'
        run: |
          sudo apt-get install -y --no-install-recommends wine wine64 gcc-mingw-w64-x86-64 llvm
          cargo xtask release
