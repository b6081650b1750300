#!/bin/bash
# The commands that a template runs at each boot of a branch, as its user.
#
# install SCRIPT FOLDER NOW COMMAND...   as root: has systemd do that, and with NOW at once too
# run                                    runs them, and waits up to ten seconds for their end
set -eu
folder=/var/lib/coppice/start log=/var/log/coppice-start.log
verb=$1
shift

if [ "$verb" = install ]; then
    rm -rf $folder
    mkdir -p $folder /etc/systemd/system/multi-user.target.wants
    printf %s "$1" >$folder/start.sh
    printf %s "$2" >$folder/workdir
    now=$3
    shift 3
    printf '%s\0' "$@" >$folder/commands
    install -o agentuser -m 644 /dev/null $log
    cat >/etc/systemd/system/coppice-start.service <<END
[Unit]
Description=The template's start commands
After=coppice-ready.service

[Service]
Type=oneshot
RemainAfterExit=yes
User=agentuser
ExecStart=/bin/bash -l $folder/start.sh run
END
    ln -sf ../coppice-start.service /etc/systemd/system/multi-user.target.wants/
    [ -n "$now" ] || exit 0
    systemctl daemon-reload
    systemctl restart coppice-start.service
    grep -a '^coppice: ' $log | tail -n 1
    exit
fi

run_all() {
    cd "$(cat $folder/workdir)"
    for script in /etc/coppice/start.d/*; do
        [ ! -x "$script" ] || "$script" || { printf '\ncoppice: %s ended with status %s\n' "$script" $? && return; }
    done
    mapfile -d '' commands <$folder/commands
    for command in "${commands[@]}"; do
        bash -ec -- "$command" || { printf '\ncoppice: "%s" ended with status %s\n' "${command%%$'\n'*}" $? && return; }
    done
}

run_all </dev/null >$log 2>&1 &
all=$!
sleep 10 &
wait -n $all $! || :
kill $! 2>/dev/null || :
