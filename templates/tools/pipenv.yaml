name: pipenv
description: Pipenv, the Python package manager
requires: [python]
parameters:
  version:
    description: latest, a release such as 2024 or 2024.4.1, or distribution
    default: latest
    pattern: 'latest|distribution|[0-9]+(\.[0-9]+){0,2}'
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    rm -f /usr/local/bin/pipenv
    if [ $version = distribution ] || ! install_from_pypi pipenv $version pipenv; then
        [ $version = distribution ] || fall_back pipenv $version latest PyPI "the distribution's"
        install_packages pipenv pipenv
    fi
verify: |
  . /usr/local/lib/coppice/tool.sh
  export HOME=$work PIP_NO_INDEX=1
  python_wheel
  pipenv install --skip-lock ./part-1-py3-none-any.whl
  pipenv run python -I -c 'import part; print("installed")' | grep -x installed
