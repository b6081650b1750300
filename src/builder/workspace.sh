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

# The system's own folders stay as they are, and so does what holds the checkout or lies in it.
place=$(realpath -m -- "$link")
case $target/ in "${place%/}"/*) place= ;; esac
case $place/ in "$target"/*) place= ;; esac
case $place in
'' | /boot | /dev | /etc | /opt | /proc | /root | /run | /sys | /tmp | /usr | /var | /bin | /lib | /sbin | \
    /usr/bin | /usr/lib | /usr/local | /usr/sbin)
    workspace=$target${workspace#"${link%/}"}
    ;;
*)
    case $place in /home/agentuser/*) owner=agentuser ;; *) owner=root ;; esac
    runuser -u $owner -- mkdir -p -- "$(dirname -- "$place")"
    # A mount would hide what the image has there.
    [ ! -d "$place" ] || rmdir -- "$place" 2>/dev/null || mv -T -- "$place" "$place.image"
    ln -sfT -- "$target" "$place"
    ;;
esac

printf '%s\n' "$workspace" >$settings/workspace
printf '%s\n' "$user" >$settings/user
for volume; do printf '%s\n' "$volume"; done >$settings/volumes
