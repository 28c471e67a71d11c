# What .ci/run installs into .env-ci/ to check the code.
channels: [conda-forge]
dependencies:
  - clang-format=22
  - clang-tools=22
  - clang=22
  - ruff
  - mypy
  - python=3.14
  - pip
