name: python
description: Python 3, with pip, virtual environments and headers
packages:
  - python3
  - python3-pip
  - pipx
  - apt: [python-is-python3, python3-dev, python3-venv]
    dnf: [python-unversioned-command, python3-devel]
env:
  - {name: PATH, value: /home/agentuser/.local/bin, strategy: prepend, separator: ":"}
verify: python --version && pip --version
