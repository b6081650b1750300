#!/bin/sh
# Runs as root in a build, and puts stdin in its place. What goes in agentuser's home is theirs.
# place.sh file PATH OWNER MODE | extract FOLDER | link PATH TARGET | read PATH LIMIT
set -eu
verb=$1 path=$2
owner=root:root
case $path in /home/agentuser | /home/agentuser/*) owner=agentuser:agentuser ;; esac

make_folder() {
    [ -d "$1" ] || {
        make_folder "$(dirname "$1")"
        mkdir "$1"
        chown $owner "$1"
    }
}

need() {
    command -v "$1" >/dev/null && return
    if command -v apt-get >/dev/null; then
        apt-get -q update
        DEBIAN_FRONTEND=noninteractive apt-get -q -y install --no-install-recommends "$2"
    else
        dnf -y install "$1"
    fi
}

# Into an empty folder, where no symlink awaits it. tar refuses members with "..", and makes a
# symlink that leads outside only after all else; unzip does the same, or warns and so fails.
unpack() {
    case $(head -c 4 "$1" | od -An -tx1 | tr -d ' ') in
    504b*)
        need unzip unzip
        unzip -q "$1" -d "$2"
        return
        ;;
    fd377a58) need xz xz-utils ;;
    425a68*) need bzip2 bzip2 ;;
    28b52ffd) need zstd zstd ;;
    esac
    tar --extract --no-same-owner --file "$1" --directory "$2"
}

case $verb in
file)
    make_folder "$(dirname "$path")"
    cat >"$path"
    chown -- "${3:-$owner}" "$path"
    [ -z "$4" ] || chmod "$4" "$path"
    ;;
read)
    [ ! -e "$path" ] || head -c "$3" -- "$path"
    ;;
link)
    make_folder "$(dirname "$path")"
    ln -sfn -- "$3" "$path"
    ;;
extract)
    work=$(mktemp -d /var/tmp/extract.XXXXXX)
    trap 'rm -rf "$work"' EXIT
    cat >"$work/archive"
    mkdir "$work/files"
    unpack "$work/archive" "$work/files"
    chown -hR $owner "$work/files"
    make_folder "$path"
    find "$work/files" -mindepth 1 -maxdepth 1 \
        -exec cp --archive --remove-destination --target-directory "$path" {} +
    ;;
esac
