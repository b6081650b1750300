#!/bin/sh
# Runs as root in a branch on another host.
# mirror.sh check TARGET | mirror.sh folder|file TARGET NAME readonly|overlay <ARCHIVE
set -eu
verb=$1 target=$2
if [ "$verb" = check ]; then
    exec mountpoint -q "$target"
fi
exec >&2
place=/var/lib/coppice/mounts/$3

rm -rf "$place/host"
mkdir -p "$place/host"
chmod 700 "$place"
tar -x -C "$place/host" --no-same-owner --preserve-permissions
chown -hR agentuser: "$place/host" 2>/dev/null || chown -hR 1000:1000 "$place/host"

as_owner() {
    case $target in
    /home/agentuser/*) setpriv --reuid 1000 --regid 1000 --clear-groups "$@" ;;
    *) "$@" ;;
    esac
}

if [ "$verb" = file ]; then
    as_owner mkdir -p "$(dirname "$target")"
    [ -e "$target" ] || as_owner touch "$target"
    mount --bind -o ro "$place/host/file" "$target"
    exit
fi
as_owner mkdir -p "$target"
if [ "$4" = overlay ]; then
    install -d -o 1000 -g 1000 "$place/changes" "$place/work"
    mount -t overlay overlay "$target" \
        -o "userxattr,lowerdir=$place/host,upperdir=$place/changes,workdir=$place/work"
else
    mount --bind -o ro "$place/host" "$target"
fi
