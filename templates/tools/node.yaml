name: node
description: Node.js 22 or later, and npm
packages: [nodejs, npm]
run:
  # Debian's npm loads only under Debian's Node.js, so a newer Node.js needs an npm of its own.
  - |
    set -e
    [ "$(node -p 'parseInt(process.versions.node)')" -lt 22 ] || exit 0
    package=node-linux-$(node -p process.arch)
    work=$(mktemp -d)
    npm install --prefix "$work" --cache "$work/cache" --ignore-scripts "$package@22"
    npm install --global --prefix /usr/local --cache "$work/cache" npm@10
    install -m 755 "$work/node_modules/$package/bin/node" /usr/local/bin/node
    rm -rf "$work"
env:
  - {name: NODE_USE_SYSTEM_CA, value: "1", strategy: set-if-unset}
verify: node --version && npm --version
