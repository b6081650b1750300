name: gh
description: The GitHub CLI
parameters:
  version:
    description: latest, a release such as 2.82.1, or distribution
    default: latest
    pattern: 'latest|distribution|[0-9]+\.[0-9]+\.[0-9]+'
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    releases=https://github.com/cli/cli/releases
    download() {
        local number=$version
        if [ $version = latest ]; then
            number=$(fetch $releases/latest --head --no-location -o /dev/null -w '%{redirect_url}')
            number=$(echo "${number##*/tag/v}" | newest '')
        fi
        name=gh_${number}_linux_$(by_arch amd64 arm64)
        [ -n "$number" ] && fetch $releases/download/v$number/gh_${number}_checksums.txt >sums &&
            fetch $releases/download/v$number/$name.tar.gz >$name.tar.gz
    }
    rm -f /usr/local/bin/gh
    if [ $version != distribution ] && download; then
        check_sum $name.tar.gz sums
        tar -xf $name.tar.gz -C /usr/local --no-same-owner --strip-components 1 --exclude LICENSE
        mkdir -p /usr/local/share/bash-completion/completions
        HOME=$work gh completion --shell bash >/usr/local/share/bash-completion/completions/gh
    else
        [ $version = distribution ] || fall_back gh $version latest github.com \
            "the distribution's. GitHub refuses some commands of a gh older than 2.82.1"
        install_packages gh gh
    fi
env:
  - {name: GH_NO_UPDATE_NOTIFIER, value: "1", strategy: set-if-unset}
verify: |
  . /usr/local/lib/coppice/tool.sh
  serve '{"login": "answered"}'
  HOME=$work GH_TOKEN=none GH_ENTERPRISE_TOKEN=none gh api $url/user --jq .login | grep -x answered
actions:
  - id: pull-requests
    label: Pull requests of ${repo_name}
    type: shell
    expand: repos
    command: cd ${repo_path} && gh pr status
