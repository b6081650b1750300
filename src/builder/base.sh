#!/bin/sh
# Runs as root in a new base system, with the host's extra CA certificates on stdin.
# With "vm" it is a virtual machine's disk, which needs all of its own boot.
# It runs again once the system has the packages that it lacked.
set -eu

trust_certificates() {
    anchors=/usr/local/share/ca-certificates update=update-ca-certificates
    if command -v update-ca-trust >/dev/null; then
        anchors=/etc/pki/ca-trust/source/anchors update=update-ca-trust
    fi
    mkdir -p $anchors
    n=0
    while IFS= read -r line; do
        case $line in *BEGIN*) n=$((n + 1)) && : >"$anchors/host-$n.crt" ;; esac
        printf '%s\n' "$line" >>"$anchors/host-$n.crt"
    done
    if [ $n != 0 ] && command -v $update >/dev/null; then
        $update
    fi
}

add_user() {
    if ! id agentuser >/dev/null 2>&1; then
        if other=$(id -nu 1000 2>/dev/null); then
            userdel "$other"
        fi
        useradd --create-home --uid 1000 --user-group --shell /bin/bash agentuser
        chown agentuser: /home/agentuser
    fi
    mkdir -p /etc/sudoers.d
    echo 'agentuser ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/agentuser
    chmod 440 /etc/sudoers.d/agentuser
    # Ids for rootless containers must be among those that the branch itself has.
    read -r _ _ ids </proc/self/uid_map
    range=2000:63000
    [ "$ids" -lt 165536 ] || range=100000:65536
    echo "agentuser:$range" | tee /etc/subuid >/etc/subgid
}

# Podman, should it be installed: there is no user session of systemd for it to talk to, its
# storage cannot lie on the branch's overlay, and a branch may not set these. Podman 5 would choose
# pasta, which copies a network device that most branches lack.
prepare_containers() {
    mkdir -p /etc/containers/containers.conf.d
    cat >/etc/containers/containers.conf.d/50-coppice.conf <<'END'
[containers]
keyring = false
default_ulimits = []

[network]
default_rootless_network_cmd = "slirp4netns"

[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
END
    home=/home/agentuser
    install -d -o agentuser -g agentuser $home/.local $home/.local/share
    ln -sfn /var/lib/coppice/containers $home/.local/share/containers
}

# None of these has anything to do in a branch. Each costs boot time, disk or wake-ups.
trim_boot() {
    mkdir -p /etc/systemd/system /etc/systemd/system-generators /etc/systemd/journald.conf.d
    for unit in getty.target console-getty.service getty-static.service systemd-logind.service \
        dbus-org.freedesktop.login1.service \
        systemd-udevd.service systemd-udevd-control.socket systemd-udevd-kernel.socket \
        systemd-udev-trigger.service systemd-networkd.service systemd-networkd.socket \
        systemd-networkd-wait-online.service systemd-resolved.service systemd-remount-fs.service \
        systemd-modules-load.service systemd-journal-flush.service systemd-journald-audit.socket \
        systemd-firstboot.service systemd-sysusers.service systemd-tmpfiles-setup-dev.service \
        systemd-update-utmp.service systemd-update-utmp-runlevel.service systemd-binfmt.service \
        systemd-user-sessions.service systemd-network-generator.service modprobe@.service \
        sys-kernel-config.mount sys-kernel-debug.mount sys-kernel-tracing.mount \
        sys-fs-fuse-connections.mount dev-hugepages.mount dev-mqueue.mount \
        proc-sys-fs-binfmt_misc.automount apt-daily.timer apt-daily-upgrade.timer \
        dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer man-db.timer \
        dnf-makecache.timer NetworkManager.service NetworkManager-wait-online.service \
        systemd-tmpfiles-setup-dev-early.service systemd-journal-catalog-update.service \
        systemd-update-done.service ldconfig.service systemd-machine-id-commit.service \
        systemd-pstore.service systemd-hibernate-clear.service systemd-pcrmachine.service \
        systemd-pcrphase.service systemd-pcrphase-sysinit.service systemd-pcrextend.socket \
        systemd-pcrlock.socket systemd-tpm2-setup.service systemd-tpm2-setup-early.service \
        systemd-sysext.socket run-lock.mount; do
        ln -sf /dev/null "/etc/systemd/system/$unit"
    done
    for generator in cryptsetup debug fstab getty gpt-auto hibernate-resume integritysetup \
        run ssh system-update tpm2 veritysetup; do
        ln -sf /dev/null "/etc/systemd/system-generators/systemd-$generator-generator"
    done
    ln -sf /usr/lib/systemd/system/multi-user.target /etc/systemd/system/default.target
    printf '[Journal]\nStorage=volatile\nRuntimeMaxUse=16M\nRuntimeMaxFileSize=2M\nReadKMsg=no\n' \
        >/etc/systemd/journald.conf.d/50-coppice.conf
    mkdir -p /etc/systemd/system.conf.d
    printf '[Manager]\nDefaultTimeoutStopSec=10s\nShowStatus=no\n' \
        >/etc/systemd/system.conf.d/50-coppice.conf
    # This makes /run/nologin, which only systemd-user-sessions.service removes.
    ln -sf /dev/null /etc/tmpfiles.d/systemd-nologin.conf
    rm -rf /var/log/journal
    # systemd looks for these at every unit, and a virtual machine cannot cache what is missing.
    mkdir -p /usr/local/lib/systemd/system /etc/systemd/system.attached /etc/systemd/system.control
}

# Debian 13 would keep /tmp in memory, where it counts against the branch's limit, and delete old
# files from it and /var/tmp while the branch runs. This empties /tmp at each boot instead.
keep_tmp_on_disk() {
    mkdir -p /etc/systemd/system /etc/tmpfiles.d
    ln -sf /dev/null /etc/systemd/system/tmp.mount
    printf '%s\n' 'D /tmp 1777 root root -' 'd /var/tmp 1777 root root -' >/etc/tmpfiles.d/tmp.conf
}

# Fedora's metalinks lead to hundreds of mirrors, which no allowlist can name. Each stands below a
# commented-out example of its path, and that path is on Fedora's own server too.
pin_fedora_repositories() {
    for file in /etc/yum.repos.d/*.repo /usr/share/dnf5/repos.d/*.repo; do
        [ ! -f "$file" ] || sed -Ei '\%^#baseurl=https?://download\.(example|fedoraproject\.org)/pub/% {
            s%^#baseurl=[^/]*//[^/]*%baseurl=https://dl.fedoraproject.org%
            n
            s/^metalink=/#&/
        }' "$file"
    done
}

# Every `exec` starts a login shell, and Debian's spends half of its time on running `id`.
trim_login() {
    # shellcheck disable=SC2016 # for the shell that reads the file
    [ ! -f /etc/profile ] || sed -i 's/"$(id -u)"/"${EUID:-$(id -u)}"/' /etc/profile
}

trust_certificates
pin_fedora_repositories
trim_login
keep_tmp_on_disk
if command -v useradd >/dev/null; then
    add_user
    prepare_containers
fi
if [ "${1:-}" = vm ]; then
    # The helper sets the network up.
    systemctl mask systemd-networkd.service systemd-networkd.socket systemd-resolved.service \
        systemd-networkd-wait-online.service NetworkManager.service
else
    trim_boot
fi
: >/etc/machine-id
