name: poetry
description: Poetry, the Python package manager
requires: [python]
parameters:
  version:
    description: latest, a release such as 1 or 2.1.3, or distribution
    default: latest
    pattern: 'latest|distribution|[0-9]+(\.[0-9]+){0,2}'
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    rm -f /usr/local/bin/poetry
    if [ $version = distribution ] || ! install_from_pypi poetry $version poetry; then
        [ $version = distribution ] || fall_back poetry $version latest PyPI "the distribution's"
        install_packages python3-poetry poetry
    fi
env:
  # Without a desktop, it would wait for a keyring.
  - {name: POETRY_KEYRING_ENABLED, value: "false", strategy: set-if-unset}
verify: |
  . /usr/local/lib/coppice/tool.sh
  export HOME=$work
  python_wheel
  poetry init --no-interaction --name whole --author 'A <a@example.org>'
  poetry add ./part-1-py3-none-any.whl
  poetry run python -I -c 'import part; print("installed")' | grep -x installed
