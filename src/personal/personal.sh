#!/bin/sh
# Runs as root in a new branch. With FILES, stdin is a tar archive for the home folder.
# personal.sh FILES GIT-NAME GIT-EMAIL SHELL-COMMAND
set -eu
home=/home/agentuser

as_user() {
    HOME=$home chroot --userspec=agentuser:agentuser / "$@"
}

if [ -n "$1" ]; then
    # What the template mounts from the host stays as it is.
    sed -n "s#^[^ ]* $home/\([^ ]*\) .*#\1#p" /proc/mounts \
        >/run/coppice-mounted
    as_user tar --extract --file - --directory $home --anchored --exclude-from /run/coppice-mounted
    rm /run/coppice-mounted
fi

# The system's file, since ~/.gitconfig may be a read-only mount. An identity there comes first.
[ -z "$2" ] || git config --system -- user.name "$2"
[ -z "$3" ] || git config --system -- user.email "$3"

if [ -n "$4" ]; then
    mkdir -p /etc/coppice
    printf '%s\n' "$4" >/etc/coppice/shell-command
    # Its name makes it the last of the profile's scripts. Shells under the command are plain ones.
    cat >/etc/profile.d/zzz-coppice-shell.sh <<'END'
case $-:$(id -un):${COPPICE_SHELL_COMMAND:-} in
*i*:agentuser:)
    export COPPICE_SHELL_COMMAND=1
    bash -lc "exec bash /etc/coppice/shell-command"
    case $? in
    126 | 127) echo "The template's shell-command did not start, so this is a login shell." >&2 ;;
    *) exit ;;
    esac
    ;;
esac
END
fi
