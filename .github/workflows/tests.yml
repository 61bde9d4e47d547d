name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  tests:
    name: Python ${{ matrix.python }} on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    permissions:
      contents: read # Checks the repository out.
    env:
      UV_PYTHON: ${{ matrix.python }}
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install uv
        run: pipx install uv==0.14.0
      - name: Run the tests, and say why any are skipped
        run: uv run pytest -n auto -rs

  install:
    name: Wheels and size
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read # Checks the repository out.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install uv
        run: pipx install uv==0.14.0
      - name: Every platform has wheels
        run: .ci/wheels
      - name: The hook's environment is small enough
        run: .ci/hook-size
