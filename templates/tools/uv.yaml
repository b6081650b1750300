name: uv
description: uv, the Python package manager, and a Python of your choice
parameters:
  version:
    description: latest, or a release such as 0.9 or 0.9.5
    default: latest
    pattern: 'latest|[0-9]+(\.[0-9]+){0,2}'
    reconfigurable: true
  python:
    description: A Python such as 3.12 or 3.12.7, which becomes agentuser's python
    pattern: '[0-9]+(\.[0-9]+){0,2}t?'
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    name=uv-$(uname -m)-unknown-linux-gnu
    download() {
        local url=https://github.com/astral-sh/uv/releases
        case $version in
        latest) url=$url/latest/download ;;
        *.*.*) url=$url/download/$version ;;
        *) return 1 ;; # only PyPI has a list to choose from
        esac
        fetch $url/$name.tar.gz.sha256 >sums && fetch $url/$name.tar.gz >$name.tar.gz
    }
    rm -f /usr/local/bin/{uv,uvx}
    if download; then
        check_sum $name.tar.gz sums
        tar -xf $name.tar.gz -C /usr/local/bin --no-same-owner --strip-components 1
    else
        install_packages python3-venv python3
        install_from_pypi uv $version uv uvx || fail "cannot get uv $version from github.com or PyPI"
    fi
  - |
    . /usr/local/lib/coppice/tool.sh
    python=${param_python}
    [ -n "$python" ] || exit 0
    as_user() { runuser -u agentuser -- env -C / HOME=/home/agentuser "$@"; }
    if ! as_user uv python install $python; then
        # The distribution has one, or a few.
        case $python in
        3) install_packages python3-venv python3 ;;
        *) install_packages python$python-venv python$python ;;
        esac || fail "cannot get Python $python from uv's sites or the distribution"
        note "uv: cannot download from its sites, so this is the distribution's Python $python."
    fi
    found=$(as_user uv python find $python)
    as_user mkdir -p /home/agentuser/.local/bin
    for name in python python3; do
        as_user ln -sf "$(realpath "$found")" /home/agentuser/.local/bin/$name
    done
env:
  - {name: PATH, value: /home/agentuser/.local/bin, strategy: prepend, separator: ":"}
  # Its cache and a checkout are in different layers, between which it cannot link.
  - {name: UV_LINK_MODE, value: copy, strategy: set-if-unset}
verify: |
  . /usr/local/lib/coppice/tool.sh
  python=${param_python}
  export UV_OFFLINE=1 UV_NO_CACHE=1
  if [ -n "$python" ] || command -v python3; then
      python_wheel
      uv venv ${python:+--python $python} venv
      uv pip install --python venv --no-index part-1-py3-none-any.whl
      venv/bin/python -I -c 'import part'
  else
      # It fetches a Python when a project first needs one.
      uv python list --all-versions --offline | grep cpython
  fi
