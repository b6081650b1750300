#!/bin/sh
# Runs as root in a build. Speaks to apt or dnf, whichever the base system has.
# packages.sh family | essentials | copr OWNER/PROJECT | find|install|remove NAME...
set -eu
export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8
verb=$1
shift

has() {
    command -v "$1" >/dev/null
}

if has apt-get; then
    family=apt
elif has dnf; then
    family=dnf
else
    echo "the base system has neither apt nor dnf" >&2
    exit 1
fi

apt_get() {
    apt-get -q -y -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold \
        -o DPkg::Lock::Timeout=120 "$@"
}

refresh() {
    [ $family = dnf ] || apt_get update --error-on=any >&2
}

install() {
    if [ $family = apt ]; then
        apt_get install --no-install-recommends -- "$@"
        apt-get clean
    else
        dnf -y --setopt=install_weak_deps=False install "$@"
        dnf clean packages
    fi
}

case $verb in
family)
    echo $family
    ;;
essentials)
    for pair in systemctl:systemd sudo:sudo git:git curl:curl tar:tar gzip:gzip bash:bash \
        find:findutils runuser:util-linux; do
        has "${pair%:*}" || set -- "$@" "${pair#*:}"
    done
    if [ $family = apt ]; then
        [ -e /sbin/init ] || set -- "$@" systemd-sysv dbus
        has useradd || set -- "$@" passwd
        has update-ca-certificates || set -- "$@" ca-certificates
    else
        has useradd || set -- "$@" shadow-utils
    fi
    [ $# = 0 ] || { refresh && install "$@"; }
    ;;
copr)
    dnf copr --help >/dev/null 2>&1 || install 'dnf-command(copr)'
    dnf -y copr enable "$1"
    ;;
find)
    # dnf names what it lacks by itself, and its names need no hint.
    refresh
    [ $family = dnf ] || apt-get -s install -- "$@" 2>&1 |
        sed -n -e 's/^E: Unable to locate package //p' \
            -e "s/^E: Package '\(.*\)' has no installation candidate$/\1/p"
    ;;
install)
    install "$@"
    ;;
remove)
    for name; do
        shift
        if dpkg-query -s "$name" >/dev/null 2>&1 || rpm -q "$name" >/dev/null 2>&1; then
            set -- "$@" "$name"
        else
            echo "$name is not installed"
        fi
    done
    if [ $# != 0 ] && [ $family = apt ]; then
        apt_get purge -- "$@"
    elif [ $# != 0 ]; then
        dnf -y remove "$@"
    fi
    ;;
esac
