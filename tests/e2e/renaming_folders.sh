#!/bin/bash
# Makes the folders that test_renaming.py renames, as root, in a template.
set -eu
mkdir -p /srv/made
cd /srv/made
mkdir -p empty plain/a/b/c/d/e/f shared/{own,roots} odd/{empty,read-only,sticky,'a b'} \
    "deep/$(printf 'd/%.0s' {1..260})"
echo text | tee plain/a/file shared/{own,roots}/file odd/{gone,log,read-only/file,.hidden,'a b/*'} \
    odd/$'new\nline' odd/$'\xff' "odd/$(printf 'n%.0s' {1..255})" >/dev/null
ln -s nowhere odd/dangling
ln -s ../plain odd/link
mkfifo odd/fifo
for folder in many{0..3}; do
    mkdir -p "$folder"/d{0..3}
    for i in {1..400}; do echo "$i" >"$folder/d$((i % 4))/$i"; done
done
# The minimal system has no setfattr. These are the numbers of setxattr() and getxattr().
if [ "$(uname -m)" = x86_64 ]; then calls=(188 191); else calls=(5 8); fi
perl -e '@a = ("odd", "user.note", "kept"); exit syscall($ARGV[0], @a, 4, 0)' "${calls[0]}"
echo "${calls[1]}" >getxattr
chown -hR agentuser: .
chown -R root: shared/roots
chmod 555 odd/read-only
chmod 3770 odd/sticky
chmod 4755 odd/.hidden
touch -d @1000 odd/log odd/empty many0/d0/4
