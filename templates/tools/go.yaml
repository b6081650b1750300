name: go
description: Go
parameters:
  version:
    description: latest, a release such as 1.25 or 1.25.3, or distribution
    default: latest
    pattern: 'latest|distribution|[0-9]+(\.[0-9]+){0,2}'
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    download() {
        local number suffix=.linux-$(by_arch amd64 arm64).tar.gz
        fetch 'https://go.dev/dl/?mode=json&include=all' >releases || return
        number=$(sed -n "s/.*\"filename\": *\"go\(.*\)$suffix\".*/\1/p" releases |
            newest "${version#latest}")
        archive=go$number$suffix
        [ -n "$number" ] && fetch https://dl.google.com/go/$archive >$archive
    }
    rm -rf /usr/local/go /usr/local/bin/{go,gofmt}
    if [ $version != distribution ] && download; then
        check_sum $archive releases
        tar -xf $archive -C /usr/local --no-same-owner
        ln -s /usr/local/go/bin/{go,gofmt} /usr/local/bin
    else
        [ $version = distribution ] || fall_back go $version latest go.dev "the distribution's"
        install_packages golang-go golang
    fi
env:
  - {name: PATH, value: /home/agentuser/go/bin, strategy: append, separator: ":"}
verify: |
  . /usr/local/lib/coppice/tool.sh
  echo 'package main; func main() { println("compiled") }' >main.go
  go run main.go 2>said || fail "$(cat said)"
  grep -x compiled said
