name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The job `packages` builds Linux on x86-64 with glibc.
  linux:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        target: [aarch64-unknown-linux-gnu.2.17, x86_64-unknown-linux-musl, aarch64-unknown-linux-musl]
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add "${TARGET%%.*}"
      - run: make dist-jni TARGET="$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: jni-${{ matrix.target }}
          path: dist/native

  desktop:
    runs-on: ${{ matrix.runner }}
    strategy:
      matrix:
        include:
          - { runner: macos-14, target: aarch64-apple-darwin, platform: macos-aarch64, jni: libcrossqueue_jni.dylib }
          - { runner: macos-14, target: x86_64-apple-darwin, platform: macos-x86_64, jni: libcrossqueue_jni.dylib }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc, platform: windows-amd64, jni: crossqueue_jni.dll }
    env:
      TARGET: ${{ matrix.target }}
      PLATFORM: ${{ matrix.platform }}
      JNI: ${{ matrix.jni }}
      # So that Windows needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add "$TARGET"
      - run: cargo build --locked --release --target "$TARGET" --package crossqueue-jni --package crossqueue-cli
      - run: |
          mkdir -p "dist/native/$PLATFORM"
          cp "target/$TARGET/release/$JNI" "dist/native/$PLATFORM/"
          cd "target/$TARGET/release"
          tar -czf "../../../dist/crossqueue-$PLATFORM.tar.gz" "crossqueue$([[ $RUNNER_OS != Windows ]] || echo .exe)"
      - uses: actions/upload-artifact@v4
        with:
          name: jni-${{ matrix.target }}
          path: dist/native
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.target }}
          path: dist/*.tar.gz

  packages:
    needs: [linux, desktop]
    runs-on: ubuntu-24.04
    # The lab needs Debian 12.
    container: rust:1-bookworm
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends default-jdk-headless maven python3-venv
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/download-artifact@v4
        with:
          pattern: jni-*
          path: dist/native
          merge-multiple: true
      - run: make dist
      - run: LAB_DIST=dist tests/lab/lab python 5.7 -m pytest tests/packages
      - run: |
          cd dist && mkdir release
          cp ./*.jar ./*.crate composer/*.tar.gz release/
          cp crossqueue.so release/crossqueue-php8.2-linux-amd64.so
          tar -czf release/crossqueue-maven.tar.gz maven
          tar -czf release/crossqueue-linux-amd64.tar.gz crossqueue crossqueue.h crossqueue.pc libcrossqueue.* LICENSE-*
      - uses: actions/upload-artifact@v4
        with:
          name: release-packages
          path: dist/release

  release:
    if: github.ref_type == 'tag'
    needs: packages
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      LARAVEL_URL: ${{ secrets.LARAVEL_REPOSITORY_URL }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/*
      - if: env.LARAVEL_URL != ''
        run: bindings-php/split.sh "$LARAVEL_URL" "$GITHUB_REF_NAME"
