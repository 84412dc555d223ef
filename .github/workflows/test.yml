name: test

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
        runner:
          - ubuntu-24.04
          - ubuntu-24.04-arm
          - macos-15-intel
          - macos-15
          - windows-2025
          - windows-11-arm
        go: ["1.24", stable]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: ${{ matrix.go }}
      - run: go test ./...
      - run: go test -tags purego ./...
      - run: go test -race ./...
        if: matrix.runner != 'windows-11-arm' # Go has no race detector there
      - run: go test -C promcounter ./... && go test -C otelcounter ./...
      - run: go run -C verify ./soak -time 1m
      - run: go run ./cmd/counterbench -all
