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
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - name: Try the guards on the machine as it comes
        run: go run ./cmd/paddock doctor
      - name: Allow user namespaces
        if: runner.os == 'Linux'
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get -qq update
          sudo apt-get -qq install gdb python3-venv
      - name: Test
        run: go test -timeout 25m ./...
        env:
          # The runners lack the newest Landlock, the agents and the recorded streams. Their tests must skip, not fail.
          CI: ""
      - name: Look for known vulnerabilities
        run: go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...
