name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.100"

defaults:
  run:
    shell: bash

jobs:
  binaries:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --release --locked --package windrow
      - name: Compare the worked examples with their baselines
        run: |
          for baseline in data/baselines/*.toml; do
            target/release/windrow check "data/$(basename "$baseline")" --baseline "$baseline"
          done
      - name: Archive
        env:
          NAME: windrow-${{ matrix.target }}
        run: |
          mkdir "$NAME" archives
          cp README.md CHANGELOG.md LICENSE-* "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            cp target/release/windrow.exe "$NAME"
            7z a "archives/$NAME.zip" "$NAME"
          else
            cp target/release/windrow "$NAME"
            tar czf "archives/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: binary-${{ matrix.target }}
          path: archives/*

  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, ubuntu-24.04-arm, macos-15-intel, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # One abi3 wheel serves Python 3.11 and later. On Linux it is built in a manylinux container.
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: auto
          args: --release --out wheels
      - name: Test the installed wheel
        run: |
          python -m pip install --upgrade pip
          python -m pip install --group dev wheels/*.whl
          python -m pytest
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.runner }}
          path: wheels/*.whl

  publish:
    if: github.ref_type == 'tag'
    needs: [binaries, wheels]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: assets
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        working-directory: assets
        run: |
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" ./* ../SHA256SUMS --repo "$GITHUB_REPOSITORY" --draft --verify-tag \
            --notes "See CHANGELOG.md."
