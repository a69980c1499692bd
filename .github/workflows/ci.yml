# GitHub's runners have no GPU: kernels are built and assembled here, and not run.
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

env:
  HEADER_TESTS: cargo test --package cxx-agreement --no-default-features --features=host --test host

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD"
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  # Arm processors reorder memory accesses, which qemu on x86-64 does not show.
  arm:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0
      - run: cargo test --all-features
      - run: $HEADER_TESTS
        env:
          AGREEMENT_BACKEND: builtin
      - run: cargo run --package cuda-cpp
      - run: cargo xtask doctor
      - run: cargo xtask demo
      - run: cargo xtask test programs/histogram programs/primes

  windows:
    runs-on: windows-2022
    timeout-minutes: 30
    env:
      AGREEMENT_BACKEND: interlocked
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0
      - run: cargo test --all-features
      - run: cargo xtask demo
      - run: cargo xtask test programs/histogram programs/primes
      - name: The header under cl.exe
        run: $HEADER_TESTS
      - uses: Jimver/cuda-toolkit@v0.2.19
        with:
          cuda: 12.5.0
          method: network
          sub-packages: '["nvcc", "cudart"]'
      - run: cargo xtask doctor
      - name: The header under nvcc over cl.exe, for sm_52
        run: $HEADER_TESTS
        env:
          AGREEMENT_NVCC_ARCH: sm_52
      - name: The example, with its kernel
        run: cargo run --package cuda-cpp | tee example.log && grep "kernel was built" example.log
