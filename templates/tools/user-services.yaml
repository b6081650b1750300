name: user-services
description: A systemd user manager, for `systemctl --user` and `journalctl --user`
run:
  # `personal: {user-services: true}` runs this script too, with "now" in a branch that has booted.
  - |
    set -e
    uid=$(id -u agentuser)
    units=/etc/systemd/system
    mkdir -p $units/multi-user.target.wants /etc/systemd/user/sockets.target.wants \
      /etc/systemd/journald.conf.d /var/log/journal

    # Unlike systemd's own unit it needs neither logind nor PAM, and it has the login environment.
    cat >"$units/user@$uid.service" <<END
    [Unit]
    Description=User manager of agentuser

    [Service]
    Type=notify
    User=agentuser
    Slice=user-$uid.slice
    Environment=XDG_RUNTIME_DIR=/run/user/$uid
    ExecStartPre=+install -d -m 700 -o agentuser -g agentuser /run/user/$uid
    ExecStartPre=-+journalctl --flush
    ExecStart=/bin/bash -lc 'exec \$\$(PATH=/usr/lib/systemd:/lib/systemd command -v systemd) --user'
    Delegate=yes
    KillMode=mixed
    KeyringMode=inherit
    TasksMax=infinity
    END
    ln -sf "../user@$uid.service" $units/multi-user.target.wants/

    # Only a journal on disk has a file for each user.
    printf '%s\n' '[Journal]' Storage=persistent SystemMaxUse=32M SystemMaxFileSize=4M \
      >/etc/systemd/journald.conf.d/60-coppice-user.conf
    chgrp systemd-journal /var/log/journal
    chmod 2755 /var/log/journal
    usermod -aG systemd-journal agentuser

    if daemon=$(command -v dbus-daemon) && [ ! -e /usr/lib/systemd/user/dbus.socket ]; then
      printf '%s\n' '[Socket]' 'ListenStream=%t/bus' >/etc/systemd/user/dbus.socket
      printf '%s\n' '[Unit]' Requires=dbus.socket '[Service]' \
        "ExecStart=$daemon --session --address=systemd: --nofork --nopidfile --systemd-activation" \
        >/etc/systemd/user/dbus.service
      ln -sf ../dbus.socket /etc/systemd/user/sockets.target.wants/
    fi
    if [ -e /etc/systemd/user/dbus.socket ] || [ -e /usr/lib/systemd/user/dbus.socket ]; then
      echo '[ -z "${XDG_RUNTIME_DIR:-}" ] ||
        export DBUS_SESSION_BUS_ADDRESS="${DBUS_SESSION_BUS_ADDRESS:-unix:path=$XDG_RUNTIME_DIR/bus}"' \
        >/etc/profile.d/coppice-session-bus.sh
    fi

    if [ "${1:-}" = now ] && ! systemctl -q is-active "user@$uid.service"; then
      systemctl daemon-reload
      systemctl try-restart systemd-journald.service
      systemctl start "user@$uid.service"
    fi
verify: |
  systemd-run --user --wait --pipe --quiet echo it-ran | grep it-ran
