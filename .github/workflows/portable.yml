# The committed addons on the systems that users have, with no Rust build.
name: portable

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
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest, windows-11-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: npm ci
      - run: node --test "test/unit/*.test.js"

  musl:
    runs-on: ubuntu-latest
    container: node:26-alpine
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - run: npm ci
      - run: node --test "test/unit/*.test.js"
