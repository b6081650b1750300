#!/bin/bash
# Runs as the branch's user, and serves one SSH connection on stdin and stdout. No service, port or
# file of the branch's own takes part. The keys come in COPPICE_HOST_KEY and COPPICE_USER_KEY.
# Status 69 says that there is no sshd.
set -eu
sshd=/usr/sbin/sshd
[ -x $sshd ] || exit 69

folder=${XDG_RUNTIME_DIR:-/tmp}/coppice-ssh
mkdir -p "$folder"
put() {
    (umask 077 && printf '%s\n' "$2" >"$folder/$1.$$")
    mv "$folder/$1.$$" "$folder/$1"
}
put host_key "$COPPICE_HOST_KEY"
put authorized_keys "$COPPICE_USER_KEY"
unset COPPICE_HOST_KEY COPPICE_USER_KEY

# sshd gives a command no login environment, which has the tools' paths and the broker's settings.
variables=
while IFS= read -r -d '' entry; do
    case $entry in
    *$'\n'* | _=* | PWD=* | OLDPWD=* | SHLVL=* | TERM=* | BASH_FUNC_*) ;;
    *)
        entry=${entry//\\/\\\\}
        variables+=" \"${entry//\"/\\\"}\""
        ;;
    esac
done < <(bash -lc 'exec env -0 >&3' 3>&1 </dev/null >/dev/null 2>&1)

exec $sshd -i -e -f /dev/null -h "$folder/host_key" -o "AuthorizedKeysFile $folder/authorized_keys" \
    -o "AllowUsers $USER" -o 'AuthenticationMethods publickey' -o 'StrictModes no' \
    -o 'PasswordAuthentication no' -o 'KbdInteractiveAuthentication no' -o 'LoginGraceTime 0' \
    -o 'AllowAgentForwarding no' -o 'Subsystem sftp internal-sftp' -o 'MaxSessions 100' \
    -o 'AcceptEnv COLORTERM' -o 'PrintMotd no' -o 'PrintLastLog no' -o 'LogLevel FATAL' \
    -o "SetEnv ${variables:-LANG=C.UTF-8}"
