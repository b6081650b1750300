#!/bin/sh
# Runs as root in a build. Speaks to apt or dnf, whichever the base system has.
# packages.sh family | essentials | ssh | refresh | copr OWNER/PROJECT | find|install|remove NAME...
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
    if [ $family = apt ] && [ -e /etc/coppice/image.env ]; then
        # An OCI image often keeps sources that have expired, or that the network's rules deny.
        apt_get update >&2 || echo "Going on without the package sources that failed." >&2
    elif [ $family = apt ]; then
        apt_get update --error-on=any >&2
    fi
}

install() {
    if [ $family = apt ]; then
        apt_get install --no-install-recommends -- "$@"
        # Not `apt-get clean`, which also drops the index that the next command would need.
        rm -f /var/cache/apt/archives/*.deb
    else
        dnf -y --setopt=install_weak_deps=False install "$@"
        dnf clean packages
    fi
}

# `ssh BRANCH.coppice` needs sshd's program, but not its service, nor keys that branches would share.
# The file /etc/ssh/unasked says that sshd is here for that alone.
add_ssh() {
    set --
    [ -x /usr/sbin/sshd ] || set -- openssh-server
    has rsync || set -- "$@" rsync
    [ $# = 0 ] || { refresh && install "$@"; } || return
    [ "${1:-}" = openssh-server ] && : >/etc/ssh/unasked
    [ -e /etc/ssh/unasked ] || return 0
    wants=/etc/systemd/system/multi-user.target.wants
    rm -f /etc/ssh/ssh_host_* $wants/ssh.service $wants/sshd.service $wants/rsync.service
    [ $family = apt ] || return 0
    mkdir -p /etc/systemd/system/ssh.service.d
    printf '%s\n' '[Service]' ExecStartPre= 'ExecStartPre=/usr/bin/ssh-keygen -A' \
        'ExecStartPre=/usr/sbin/sshd -t' >/etc/systemd/system/ssh.service.d/50-coppice.conf
    [ ! -e /run/sshd.pid ] || { systemctl daemon-reload && systemctl stop ssh.service; }
}

# A template that names the package gets the service, as it would had the base not had it.
claim_sshd() {
    # A base from the first release keeps /run/nologin, with which sshd lets only root in.
    ln -sf /dev/null /etc/tmpfiles.d/systemd-nologin.conf
    if [ -e /etc/ssh/unasked ]; then
        rm /etc/ssh/unasked
        systemctl -q enable ssh.service 2>/dev/null || systemctl -q enable sshd.service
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
        # On Incus the helper stands in for a missing init, as a plain file.
        [ -L /sbin/init ] || set -- "$@" systemd-sysv dbus
        has useradd || set -- "$@" passwd
        has update-ca-certificates || set -- "$@" ca-certificates
    else
        has useradd || set -- "$@" shadow-utils
    fi
    [ $# = 0 ] || { refresh && install "$@"; }
    add_ssh || echo "Going on without sshd and rsync; \`ssh BRANCH.coppice\` will say how to add them."
    ;;
ssh)
    add_ssh
    ;;
refresh)
    refresh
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
    case " $* " in *" openssh-server "*) claim_sshd ;; esac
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
