name: yarn
description: The Yarn package manager, classic or modern
requires: [node]
parameters:
  version:
    description: A release such as 1, 1.22.22, 4 or 4.5.0, or latest
    default: "1"
    pattern: 'latest|[0-9]+(\.[0-9]+){0,2}(-[A-Za-z0-9.]+)?'
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    # Not by Corepack, which newer Node.js lacks, and which goes online for each user.
    rm -rf /usr/local/{bin/{yarn,yarnpkg},lib/node_modules/{yarn,@yarnpkg/cli-dist}}
    case $version in
    [01] | [01].*) install_from_npm yarn@$version ;;
    *)
        # A few releases are only on Yarn's own site.
        install_from_npm @yarnpkg/cli-dist@$version || {
            fetch https://repo.yarnpkg.com/$version/packages/yarnpkg-cli/bin/yarn.js >yarn ||
                fail "cannot get yarn $version from npm or repo.yarnpkg.com"
            install -m 755 yarn /usr/local/bin/yarn
        }
        ln -sf yarn /usr/local/bin/yarnpkg
        ;;
    esac
env:
  - {name: YARN_ENABLE_TELEMETRY, value: "0", strategy: set-if-unset}
verify: |
  . /usr/local/lib/coppice/tool.sh
  export HOME=$work YARN_ENABLE_NETWORK=0 YARN_ENABLE_IMMUTABLE_INSTALLS=0
  node_project
  yarn install
  yarn test | grep -x installed
