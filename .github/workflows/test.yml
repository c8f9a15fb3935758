name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # The whole suite, with real shells, browsers, agents and models.
  linux:
    runs-on: ubuntu-latest
    container:
      image: golang:1.26-bookworm
      options: --init
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # e2e/upgrade builds the last release
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # A test that assumes a system says so in its build tag or its file's name.
  portable:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      CGO_ENABLED: "0"
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go install ./cmd/deskrig
      # Git Bash would pass itself on as the person's shell.
      - run: deskrig doctor --self-test
        shell: pwsh
      - name: Self-test in Windows PowerShell and cmd
        if: runner.os == 'Windows' && !cancelled()
        run: |
          SHELL=powershell deskrig doctor --self-test
          SHELL=cmd deskrig doctor --self-test
      # Without CI set, a test is skipped if it needs a program that only .ci/install provides.
      - run: CI='' go test -count=1 -timeout 20m ./internal/...
        if: ${{ !cancelled() }}
      - run: CI='' go test -count=1 -timeout 20m ./e2e/...
        if: runner.os == 'macOS' && !cancelled()
