name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.targets }} on ${{ matrix.python }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.10", targets: test }
          - { python: "3.14", targets: test }
          - { python: "3.10", targets: test-lowest }
          - { python: "3.11", targets: lint test-model test-package }
          - { python: "3.11", targets: "test-dspy DSPY='==3.3.1'" }
          - { python: "3.11", targets: "test-dspy DSPY='==3.4.1'" }
          - { python: "3.11", targets: "test-dspy DSPY='>=3.5'" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make ${{ matrix.targets }}
