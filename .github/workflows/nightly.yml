name: Nightly

on:
  schedule:
    - cron: '17 2 * * *'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        node: ['20.19', '24']
        command:
          - npm run test:nightly -- test/flaws
          - npm run test:nightly -- test/operations test/install test/package test/brokers
          - npm run test:nightly -- test/sagas test/engines test/browser test/harness test/stores test/verdicts
          - npm run test:nightly -- test/bugs
          - npm run test:nightly -- test/model
          - npm run test:examples
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # Only CI saves the cache, which keeps the model out of it.
      - uses: actions/cache/restore@v6
        with:
          path: ~/.cache/saga-chaos
          key: servers-${{ runner.os }}-${{ hashFiles('chaos/servers/*.ts') }}
      - uses: mamba-org/setup-micromamba@v3
        if: contains(matrix.command, 'examples')
      - name: Let the harness confine the worker
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.command }}
