#!/bin/sh
# Runs as agentuser in a build, for the MCP servers of its tools.
# mcp_servers.sh find COMMAND | toml FILE KEY, which gets the tables on stdin in place of their
#     namesakes
set -eu

case $1 in
find)
    command -v -- "$2" >/dev/null || {
        echo "there is no command $2 on agentuser's PATH" >&2
        exit 1
    }
    ;;
toml)
    mkdir -p "$(dirname "$2")"
    touch "$2"
    cat >"$2.new"
    # Takes a table's header to the name of its server.
    name='s/^[[:space:]]*\['$3'\."\?\([^]."]*\).*/\1/p'
    added=$(sed -n "$name" "$2.new")
    dropping=
    kept=$(while IFS= read -r line || [ -n "$line" ]; do
        case $line in
        \[*)
            server=$(printf '%s\n' "$line" | sed -n "$name")
            dropping=$(printf '%s\n' "$added" | grep -xF -- "$server" || :)
            ;;
        esac
        [ -n "$dropping" ] || printf '%s\n' "$line"
    done <"$2")
    printf '%s\n\n' "$kept" | cat - "$2.new" >"$2"
    rm "$2.new"
    ;;
esac
