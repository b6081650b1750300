#!/bin/sh
# Runs on the host: clipboard FOLDER KIND. Saves the clipboard's image in FOLDER and prints its name;
# or, if KIND is "any" and there are copied files, prints their URIs. Else it prints nothing.
set -eu
folder=$1 kind=$2

# Whoever owns the clipboard sends its content, and may never.
if [ -n "${WAYLAND_DISPLAY:-}" ] && command -v wl-paste >/dev/null; then
    content() { timeout 10 wl-paste --no-newline --type "$1"; }
    types=$(timeout 2 wl-paste --list-types || :)
elif [ -n "${DISPLAY:-}" ] && command -v xclip >/dev/null; then
    content() { timeout 10 xclip -selection clipboard -out -target "$1"; }
    types=$(timeout 2 xclip -selection clipboard -out -target TARGETS || :)
else
    [ "$kind" = any ] || exit 0
    echo "that takes a display, and wl-paste (in wl-clipboard) or xclip" >&2
    exit 1
fi

has() {
    printf '%s\n' "$types" | grep -qxF "$1"
}

if [ "$kind" = any ] && has text/uri-list; then
    content text/uri-list | grep '^file:' && exit
fi
for type in png jpeg webp gif; do
    if has "image/$type"; then
        content "image/$type" >"$folder/clipboard.$type"
        printf %s "clipboard.$type"
        exit
    fi
done
