#!/bin/sh
# The AppArmor profile that lets one Coppice program use user namespaces where, as on Ubuntu since
# 24.04, programs without a profile may not. It grants nothing else, and confines nothing.
#
#   apparmor.sh needed PROGRAM     succeeds if this system restricts them, and there is no profile
#   apparmor.sh explain PROGRAM    says what installing it does
#   apparmor.sh print PROGRAM
#   apparmor.sh install PROGRAM    for root, as is the next
#   apparmor.sh uninstall PROGRAM
set -eu
verb=$1 program=$2
PATH=$PATH:/usr/sbin:/sbin

# Each copy of the program has a profile of its own.
name=coppice
[ "$program" = /usr/bin/coppice ] || name=coppice-$(printf %s "$program" | cksum | cut -d ' ' -f 1)
file=/etc/apparmor.d/$name

print() {
    # AppArmor reads the path as a pattern, so all but plain characters are given by their numbers.
    pattern=$(printf %s "$program" | od -An -v -tu1 | awk '{
        for (i = 1; i <= NF; i++) {
            character = $i < 127 ? sprintf("%c", $i) : ""
            if (character ~ /^[A-Za-z0-9._\/-]$/) printf "%s", character
            else printf "\\%03o", $i
        }
    }')
    cat <<END
# Lets Coppice use the user namespaces that its branches run in.
abi <abi/4.0>,
include <tunables/global>

profile $name "$pattern" flags=(unconfined) {
  userns,
  include if exists <local/$name>
}
END
}

case $verb in
needed)
    grep -qsx 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns && [ ! -e "$file" ]
    ;;
explain)
    cat <<END
AppArmor here lets only programs with a profile use user namespaces, which every branch needs.
$file would allow them to $program,
to what it starts, and to whatever later takes its place. Other programs stay restricted.
END
    ;;
print)
    print
    ;;
install)
    # Loading it first leaves no file behind that would fail at each boot.
    print | apparmor_parser --replace --skip-cache
    print >"$file"
    chmod 644 "$file"
    ;;
uninstall)
    [ ! -e "$file" ] || apparmor_parser --remove --skip-cache "$file" || :
    rm -f "$file"
    ;;
*)
    echo "$0: there is no verb $verb" >&2
    exit 2
    ;;
esac
