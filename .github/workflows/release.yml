name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: cargo install --locked --no-default-features apple-codesign@0.29.0
      - run: go test -tags release -run Sealed ./e2e/packages
      - run: packaging/release "${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  # Each archive is tried as a person would get it.
  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-latest, platform: linux_amd64 }
          - { runner: macos-latest, platform: darwin_arm64 }
          - { runner: windows-latest, platform: windows_amd64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Unpack
        run: |
          name=deskrig_${GITHUB_REF_NAME#v}_$PLATFORM
          if [ -e "$name.zip" ]; then unzip -q "$name.zip"; else tar -xzf "$name.tar.gz"; fi
          mv "$name" unpacked
      - name: Check the seal, and the lone copy that `deskrig host add` makes
        if: runner.os == 'macOS'
        run: |
          codesign --verify --deep --strict --verbose=2 unpacked/Deskrig.app
          cp unpacked/Deskrig.app/Contents/MacOS/deskrig alone
          ./alone --version
      - run: ./unpacked/deskrig doctor --self-test
        shell: pwsh

  # A draft, which a person publishes.
  draft:
    needs: try
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
