#!/bin/sh
# Runs as root in a new base system that was an OCI image, each time before base.sh.
# base_image.sh first | last, when it has systemd and the other essentials
set -eu

# Made for a container in which one program runs, and nothing else must start.
undo_docker() {
    rm -f /.dockerenv /run/.containerenv /run/systemd/container /usr/sbin/policy-rc.d
    # The dev container images' stand-in, which would be taken for systemd.
    ! grep -qs 'is not running in this container' /usr/local/bin/systemctl ||
        rm /usr/local/bin/systemctl
    # Without an init, the services that its packages enabled have never been meant to run.
    [ -L /sbin/init ] || rm -f /etc/systemd/system/*.wants/* /etc/rc[2-5].d/S*
    mkdir -p /usr/share/man/man1 # slim images lack it, and some packages then fail to install
    # It is for everyone if its variables lead there.
    ! grep -qa '[=:]/root/' /etc/coppice/image.env || chmod 755 /root
}

# The image's user stays, as a second name for agentuser. Its home has been moved already.
adopt_user() {
    other=$(id -nu 1000) group=$(id -g 1000)
    getent group agentuser >/dev/null || groupadd --non-unique --gid "$group" agentuser
    [ -d /home/agentuser ] && home=--no-create-home || home=--create-home
    useradd --non-unique --uid 1000 --gid "$group" --groups "$(id -G "$other" | tr ' ' ,)" "$home" \
        --home-dir /home/agentuser --shell /bin/bash agentuser
    # An id goes by the first name that has it.
    awk -F : '$3 == 1000 && $1 != "agentuser" { last = last $0 "\n"; next }
        { print } END { printf "%s", last }' /etc/passwd >/etc/passwd.new
    chmod 644 /etc/passwd.new
    mv /etc/passwd.new /etc/passwd
}

# As in a dev container they run in turn, as root, and what they start stays. One that does not end
# holds the boot up only for a while.
run_entrypoints() {
    cat >/etc/coppice/entrypoints <<'END'
#!/bin/sh
for script in /etc/coppice/entrypoint.d/*; do "$script"; done &
timeout 20 tail --pid=$! --sleep-interval=0.02 --follow /dev/null || :
END
    chmod 755 /etc/coppice/entrypoints
    cat >/etc/systemd/system/coppice-entrypoints.service <<'END'
[Unit]
Description=The entrypoints of the dev container's features

[Service]
Type=oneshot
RemainAfterExit=yes
User=root
Delegate=yes
ExecStart=/bin/bash -lc /etc/coppice/entrypoints

[Install]
WantedBy=multi-user.target
END
    systemctl -q enable coppice-entrypoints.service
}

[ "$1" != first ] || undo_docker
if command -v useradd >/dev/null && id 1000 >/dev/null 2>&1 && ! id agentuser >/dev/null 2>&1; then
    adopt_user
fi
if [ "$1" = last ] && [ -d /etc/coppice/entrypoint.d ]; then
    run_entrypoints
fi
