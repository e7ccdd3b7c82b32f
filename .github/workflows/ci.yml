name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # The formatter's and the linter's verdicts depend on their versions.
    container: debian:12
    timeout-minutes: 45
    steps:
      - name: Install git, so that the checkout is a repository
        run: apt-get -qq update && apt-get -qq install --yes --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
