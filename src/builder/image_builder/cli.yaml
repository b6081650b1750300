name: coppice-devcontainer-cli
description: The dev container specification's own CLI
packages: [nodejs]
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    # The last release that runs on the Node.js of Debian 12.
    set -- install --global --prefix /usr/local --ignore-scripts --no-fund @devcontainers/cli@0.83.0
    # Debian's npm is hundreds of packages.
    corepack npm@10.9.2 "$@" || { install_packages npm npm && npm "$@"; }
