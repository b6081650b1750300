#!/bin/sh
# Runs as root in a build, with runner.sh as its input.
# workspace.sh LINK LINK-TARGET WORKSPACE USER VOLUME...
set -eu
link=$1 target=$2 workspace=$3 user=$4
shift 4
settings=/etc/coppice/devcontainer

mkdir -p $settings /usr/local/bin
cat >/usr/local/bin/devcontainer-run
chmod 755 /usr/local/bin/devcontainer-run

# A mount would hide what the image has there, so that is moved aside. The system's own folders, and
# those that hold the checkout, stay as they are.
place=$(realpath -m -- "$(dirname -- "$link")")/$(basename -- "$link")
case $target/ in "$place"/* | "$(realpath -m -- "$link")"/*) place=/ ;; esac
case $place in
/ | // | ///) workspace=$target ;;
*)
    place=/${place#"${place%%[!/]*}"}
    case $place in
    /bin | /boot | /dev | /etc | /lib | /lib64 | /opt | /proc | /root | /run | /sbin | /sys | /tmp | \
        /usr | /usr/local | /var | /home/agentuser/*)
        workspace=$target
        ;;
    *)
        mkdir -p -- "$(dirname -- "$place")"
        if [ -d "$place" ] && [ ! -L "$place" ]; then
            rmdir -- "$place" 2>/dev/null || mv -T -- "$place" "$place.image"
        fi
        ln -sfT -- "$target" "$place"
        ;;
    esac
    ;;
esac

printf '%s\n' "$workspace" >$settings/workspace
printf '%s\n' "$user" >$settings/user
for volume; do printf '%s\n' "$volume"; done >$settings/volumes
