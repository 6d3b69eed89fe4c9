name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11" }
          - { os: macos-15, python: "3.14" }
          - { os: windows-latest, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
      - name: Lint and test
        if: runner.os == 'Linux'
        run: bash .ci/run
      - name: Test the oldest dependencies allowed
        if: runner.os == 'Linux'
        run: make test-lowest
      - name: Build and inspect the packages
        if: runner.os == 'Linux'
        run: make package
      - name: Test
        if: runner.os != 'Linux'
        run: uv run --frozen --all-extras pytest -q -n 2 --dist loadfile
