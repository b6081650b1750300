#!/bin/bash
# Functions for the scripts of tools, which a build puts in /usr/local/lib/coppice.
# A script that reads this file stops at its first error, and runs in an empty folder, $work.
set -e
work=$(mktemp -d)
cd "$work"
notes=()
server=

# Notes come last, since a build keeps only the end of a long log.
finish() {
    local status=$?
    [ -z "$server" ] || kill "$server" || :
    cd / && rm -rf "$work"
    [ $status != 0 ] || [ ${#notes[@]} = 0 ] || printf 'coppice-note: %s\n' "${notes[@]}"
}
trap finish EXIT

# Shown to the user with the build's result.
note() {
    notes+=("$*")
}

fail() {
    echo "$*" >&2
    exit 1
}

# by_arch X86_64 AARCH64: prints the one for this machine.
by_arch() {
    case $(uname -m) in
    x86_64) echo "$1" ;;
    aarch64) echo "$2" ;;
    *) uname -m ;;
    esac
}

# install_packages 'NAMES FOR APT' 'NAMES FOR DNF'
install_packages() {
    local script=/usr/local/lib/coppice/packages.sh names=$1
    [ "$(sh $script family)" = apt ] || names=$2
    sh $script refresh || return
    # shellcheck disable=SC2086 # a list
    sh $script install $names
}

# install_from_npm PACKAGE...: for every user.
install_from_npm() {
    NODE_USE_SYSTEM_CA=1 npm install --global --prefix /usr/local --cache "$work/npm-cache" \
        --no-audit --no-fund --no-update-notifier "$@"
}

# install_from_pypi PACKAGE VERSION PROGRAM...: in an environment of its own, for every user. VERSION
# is latest, a release, or how one starts.
install_from_pypi() {
    local folder=/usr/local/lib/$1 wanted="$1==$2.*" program
    [ "$2" != latest ] || wanted=$1
    shift 2
    if ! /usr/bin/python3 -m venv --clear "$folder" ||
        ! "$folder/bin/pip" install --retries 1 --no-cache-dir --disable-pip-version-check "$wanted"; then
        rm -rf "$folder"
        return 1
    fi
    for program; do ln -sf "$folder/bin/$program" /usr/local/bin; done
}

# fetch URL [CURL-OPTION]...: prints what is there.
fetch() {
    curl --fail --silent --show-error --location --proto-redir =https --retry 1 \
        --connect-timeout 15 --speed-limit 1 --speed-time 30 "$@"
}

# check_sum FILE SUMS: ends the script unless the publisher's list has the file's SHA-256.
check_sum() {
    local sum
    sum=$(sha256sum <"$1")
    grep -qF "${sum%% *}" "$2" || fail "$1 does not have the checksum that its publisher lists"
}

# newest WANTED: of the versions on stdin, prints the newest that is WANTED or starts with "WANTED.".
# With an empty WANTED, the newest of all. Previews are left out.
newest() {
    grep -E '^[0-9.]+$' | grep -E "^${1:+${1//./\\.}(\\.|\$)}" | sort -V | tail -n 1
}

# fall_back TOOL VERSION DEFAULT SITE INSTEAD: for when SITE gave no answer, or no such file. Only the
# default version may be replaced by another.
fall_back() {
    [ "$2" = "$3" ] || fail "cannot get $1 $2 from $4"
    note "$1: cannot download from $4, so this is $5. Build the template again when it can be reached."
}

# serve BODY: answers HTTP at $url with that JSON until the script ends, and keeps the requests in
# the file `requests`.
serve() {
    local port=$((20000 + RANDOM % 10000))
    url=http://127.0.0.1:$port
    printf 'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %s\r\n' ${#1} >answer
    printf 'Connection: close\r\n\r\n%s' "$1" >>answer
    : >requests
    # shellcheck disable=SC2016 # for the shell that answers
    systemd-socket-activate --listen 127.0.0.1:$port --accept --inetd \
        /bin/sh -c 'read -r line; echo "$line" >>requests; cat answer; exec cat >>requests' \
        2>server.log &
    server=$!
    until grep -q Listening server.log; do
        kill -0 $server || fail "cannot listen: $(cat server.log)"
        sleep 0.05
    done
}

# sends TEXT COMMAND...: checks that the command sends TEXT to serve()'s server, and then ends it.
# With none of the template's settings, and that server as its proxy, it leaves no trace anywhere.
sends() {
    local text=$1 client
    shift
    env -i PATH="$PATH" HOME="$work" HTTPS_PROXY="$url" NO_PROXY=127.0.0.1 \
        timeout 300 "$@" </dev/null >client.log 2>&1 &
    client=$!
    while kill -0 $client 2>/dev/null && ! grep -qF "$text" requests; do
        sleep 0.1
    done
    # timeout leads a process group.
    kill -KILL -- -$client 2>/dev/null || :
    wait $client 2>/dev/null || :
    grep -qF "$text" requests || fail "it sent no request: $(tail -n 3 client.log)"
}

# Prints a tar archive that a container can run /bin/cat from.
tiny_image() {
    { echo /bin/cat && ldd /bin/cat | grep -o '/[^ ]*'; } | sed 's|^/||' |
        tar --create --dereference --directory / --files-from -
}

# Writes a Node.js project whose test prints "installed" once its one dependency is.
node_project() {
    mkdir part
    echo '{"name": "part", "version": "1.0.0"}' >part/package.json
    echo 'console.log("installed")' >part/index.js
    echo '{"name": "whole", "dependencies": {"part": "file:./part"},
        "scripts": {"test": "node test.js"}}' >package.json
    echo 'require("part")' >test.js
}

# Writes part-1-py3-none-any.whl, a package with the module `part`.
python_wheel() {
    mkdir part-1.dist-info
    printf 'Metadata-Version: 2.1\nName: part\nVersion: 1\n' >part-1.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >part-1.dist-info/WHEEL
    touch part.py
    printf '%s,,\n' part.py part-1.dist-info/{METADATA,WHEEL,RECORD} >part-1.dist-info/RECORD
    python3 -m zipfile --create part-1-py3-none-any.whl part.py part-1.dist-info
    rm -r part.py part-1.dist-info
}
