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
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    env:
      CGO_ENABLED: "0"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # Tests that need a program which only .ci/install provides are skipped.
      - run: CI= go test -count=1 -timeout 20m ./...

  # The listed packages pass under Wine. Most others assume a Unix shell, paths or
  # permissions.
  windows:
    runs-on: windows-latest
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
      - run: go vet ./...
      - run: CI= go test -count=1 -timeout 20m $(cat .github/windows-packages.txt)
      - run: go test -count=1 -run '^TestWindows' ./internal/guard/policy
      - name: Run a command through the daemon and its named pipe
        run: |
          go install ./cmd/deskrig
          deskrig call execute_command --command 'echo plum' | tee reply
          grep -qx plum reply
          deskrig daemon stop
