#!/bin/sh
# included list|pack|digest CHECKOUT: runs on the host. The files are those that git ignores and that the
# checkout's .worktreeinclude names.
#     list prints that file's digest and then their names, each followed by a NUL.
#     pack prints a tar archive of the files that are named likewise on stdin.
#     digest prints one of those files' names and content.
# included unpack PATH: runs in a branch, and keeps the archive's files out of git's sight.
set -eu
cd "$2"
export LC_ALL=C
case $1 in
list)
    [ -f .worktreeinclude ] && [ ! -L .worktreeinclude ] || exit 0
    printf '%s\0' "$(sha256sum <.worktreeinclude)"
    git -c core.fsmonitor=false ls-files -z --others --ignored --exclude-from=.worktreeinclude |
        grep -zv '/$' | git -c core.fsmonitor=false check-ignore -z --stdin || [ $? = 1 ]
    ;;
digest) xargs -0r sha256sum -- 2>&1 | sha256sum ;;
pack) tar --owner=0 --group=0 --no-recursion --null -T - -cf - ;;
unpack)
    mkdir -p .git/info
    names=$(tar -xvf - --skip-old-files --quoting-style=literal)
    printf '%s\n' "$names" | sed -e 's/[][\\*? ]/\\&/g' -e 's,^,/,' >>.git/info/exclude
    ;;
esac
