#!/bin/sh
# devcontainer-run COMMAND [ARGUMENT...]
# Runs a lifecycle command of devcontainer.json: in its workspace folder, and as root if it expects that.
settings=/etc/coppice/devcontainer
read -r workspace <$settings/workspace
read -r user <$settings/user
[ -n "$user" ] || [ ! -f /etc/coppice/image.user ] || read -r user </etc/coppice/image.user

if [ -d "$workspace" ]; then
    cd "$workspace" || exit
    while read -r volume; do
        [ -e "$volume" ] || mkdir -p -- "$volume" 2>/dev/null ||
            sudo install -d -o agentuser -g agentuser -- "$volume"
    done <$settings/volumes
fi

case $user in
root | 0 | root:* | 0:*) ;;
*) exec "$@" ;;
esac

# With agentuser's home, who then owns what it made there: caches and tools are for the agent.
sudo --preserve-env env "PATH=$PATH:/usr/sbin:/sbin" "HOME=$HOME" "PWD=$PWD" "$@"
status=$?
sudo find "$HOME" -xdev -uid 0 -exec chown --no-dereference agentuser: {} + 2>/dev/null
exit $status
