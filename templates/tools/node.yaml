name: node
description: Node.js and npm
parameters:
  version:
    description: lts, latest, a release such as 24 or 22.19.0, or distribution
    default: lts
    pattern: 'lts|latest|distribution|[0-9]+(\.[0-9]+){0,2}'
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    # An OCI image's own Node.js is the one that its project wants.
    if [ $version = lts ] && [ -e /etc/coppice/image.env ] && command -v npm &&
        [ "$(node -p 'parseInt(process.versions.node) >= 18')" = true ]; then
        exit
    fi
    download() {
        local wanted=${version#latest}
        fetch https://nodejs.org/dist/index.tab >releases || return
        # The tenth column names a release with long-term support, and is "-" for any other.
        [ $version != lts ] || { sed -i -E '/^([^\t]*\t){9}-/d' releases && wanted=; }
        number=$(cut -f 1 releases | cut -c 2- | newest "$wanted")
        archive=node-v$number-linux-$(by_arch x64 arm64).tar.gz
        [ -n "$number" ] && fetch https://nodejs.org/dist/v$number/SHASUMS256.txt >sums &&
            fetch https://nodejs.org/dist/v$number/$archive >$archive
    }
    # Debian's npm loads only under Debian's Node.js, so a newer Node.js needs an npm of its own.
    upgrade_from_registry() {
        local package=node-linux-$(node -p process.arch)
        npm install --prefix . --cache cache --ignore-scripts $package@22
        npm install --global --prefix /usr/local --cache cache npm@10
        install -m 755 node_modules/$package/bin/node /usr/local/bin/node
    }
    rm -rf /usr/local/{bin/{node,npm,npx,corepack},include/node,lib/node_modules/{npm,corepack}}
    if [ $version != distribution ] && download; then
        check_sum $archive sums
        # Node.js 25 and later need this.
        [ "${number%%.*}" -lt 25 ] || ldconfig -p | grep -q libatomic ||
            install_packages libatomic1 libatomic
        tar -xf $archive -C /usr/local --no-same-owner --strip-components 1 --wildcards \
            --no-wildcards-match-slash '*/bin' '*/include' '*/lib'
    else
        [ $version = distribution ] || fall_back node $version lts nodejs.org \
            "the distribution's, or Node.js 22 from the npm registry if that is newer"
        install_packages 'nodejs npm' 'nodejs npm'
        [ $version = distribution ] || [ "$(node -p 'parseInt(process.versions.node)')" -ge 22 ] ||
            upgrade_from_registry
    fi
env:
  - {name: NODE_USE_SYSTEM_CA, value: "1", strategy: set-if-unset}
verify: |
  . /usr/local/lib/coppice/tool.sh
  mkdir part
  echo '{"name": "part", "version": "1.0.0"}' >part/package.json
  echo 'module.exports = "installed"' >part/index.js
  npm install --prefix . --cache cache --offline --no-audit ./part
  node -p 'require("part")' | grep -x installed
