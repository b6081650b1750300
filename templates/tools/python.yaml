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
verify: |
  . /usr/local/lib/coppice/tool.sh
  python -m venv venv
  mkdir part-1.dist-info
  printf 'Metadata-Version: 2.1\nName: part\nVersion: 1\n' >part-1.dist-info/METADATA
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >part-1.dist-info/WHEEL
  touch part.py part-1.dist-info/RECORD
  python -m zipfile --create part-1-py3-none-any.whl part.py part-1.dist-info
  venv/bin/pip install --no-index --no-cache-dir part-1-py3-none-any.whl
  venv/bin/python -I -c 'import part'
