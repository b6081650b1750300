#!/bin/sh
# Runs as root in a machine that is to become a template.
# system.sh mask UNIT... | add-helpers TOOL-SH PACKAGES-SH | add-check TOOL SCRIPT | check TOOL |
#     notes PLACE... | seal
set -eu
verb=$1
shift
folder=/etc/coppice

case $verb in
mask)
    systemctl mask -- "$@"
    ;;
add-helpers)
    mkdir -p /usr/local/lib/coppice
    printf '%s' "$1" >/usr/local/lib/coppice/tool.sh
    printf '%s' "$2" >/usr/local/lib/coppice/packages.sh
    ;;
add-check)
    # The boot, and so the branch, is ready only when these have succeeded.
    mkdir -p $folder/ready
    printf '%s\n' "$2" >"$folder/ready/$1"
    cat >$folder/await <<'END'
#!/bin/sh
# Waits up to a minute for each of the named checks, or for all.
cd /etc/coppice/ready || exit
[ $# != 0 ] || set -- *
for check; do
    deadline=$(($(date +%s) + 60))
    until timeout 60 bash "./$check" >/dev/null 2>&1; do
        [ "$(date +%s)" -lt $deadline ] || exec timeout 10 bash "./$check"
        sleep 0.1
    done
done
END
    chmod 755 $folder/await
    cat >/etc/systemd/system/coppice-ready.service <<'END'
[Unit]
Description=Wait until the template's tools are ready

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/bash -lc /etc/coppice/await

[Install]
WantedBy=multi-user.target
END
    systemctl -q enable coppice-ready.service
    ;;
check)
    exec $folder/await "$1"
    ;;
notes)
    mkdir -p $folder
    { echo '# About this machine' && cat; } >$folder/AGENTS.md
    for place; do
        case $place in
        /home/agentuser/*) runuser -u agentuser -- mkdir -p "${place%/*}" ;;
        *) mkdir -p "${place%/*}/" ;;
        esac
        [ -e "$place" ] || ln -sf $folder/AGENTS.md "$place"
    done
    ;;
seal)
    # Each branch makes its own.
    rm -f /var/lib/dbus/machine-id /var/lib/systemd/random-seed
    : >/etc/machine-id
    # Copies of host folders, on a host that cannot mount them.
    rm -rf /var/lib/coppice/mounts/*/host
    # A branch's, which the next one gets from its own template.
    rm -f /etc/profile.d/zzz-coppice-shell.sh /etc/profile.d/00-coppice-personal.sh
    ;;
esac
