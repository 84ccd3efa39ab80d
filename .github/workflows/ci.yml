name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  suite:
    name: ${{ matrix.suite }} (Node ${{ matrix.node }})
    strategy:
      fail-fast: false
      matrix:
        # The weekly run, and one that is started by hand, is the soak.
        suite: >-
          ${{ fromJSON((github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
          && '["soak"]' || '["lint", "quick", "slow", "agents", "models", "hosts", "install"]') }}
        node: ["20.19", "22"]
    runs-on: ubuntu-latest
    timeout-minutes: ${{ matrix.suite == 'soak' && 240 || 30 }}
    # A test that can't run fails in CI. The tests need root, mount and network namespaces, IPv6 on loopback,
    # and Debian's Chromium and translated git.
    container:
      image: node:${{ matrix.node }}-bookworm
      options: --privileged --init --shm-size=1g --sysctl net.ipv6.conf.all.disable_ipv6=0
    steps:
      - uses: actions/checkout@v4
        with:
          # The install check clones this checkout.
          fetch-depth: 0
      # git refuses to clone a checkout that belongs to another user.
      - run: chown -R root:root .
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # There is no cluster here, so only the SSH half of the hosts suite runs.
      - if: matrix.suite == 'hosts'
        run: apt-get -qq update && apt-get -qq install -y --no-install-recommends openssh-server
      - run: bash .ci/run ${{ matrix.suite }}

  macos:
    name: quick (macOS)
    if: github.event_name == 'push' || github.event_name == 'pull_request'
    runs-on: macos-latest
    timeout-minutes: 45
    env:
      # A test of what only Linux has, such as the sandbox, is then skipped instead of failing.
      CI: "false"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      - run: brew install tmux fish
      - run: npm test
