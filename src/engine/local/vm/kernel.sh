#!/bin/sh
# kernel.sh FOLDER: runs on the host, as the user. Unpacks Debian 13's kernel for virtual machines
# into FOLDER, which appears whole or not at all. mmdebstrap supplies an apt that is set up for that
# release, whatever the host's own is, and apt checks what it downloads.
set -eu
export PATH="$PATH:/usr/sbin:/sbin" LC_ALL=C
umask 022
folder=$1
work=$folder.new
release=trixie
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

exec 9>"$folder.lock"
flock 9
[ ! -e "$folder" ] || exit 0

missing() {
    echo "$1 is missing: install the package $2" >&2
    exit 1
}
command -v depmod >/dev/null || missing depmod kmod
command -v mmdebstrap >/dev/null || missing mmdebstrap mmdebstrap
[ -e $keyring ] || missing $keyring debian-archive-keyring

rm -rf "$work"
trap 'rm -rf "$work"' EXIT
trap 'exit 1' TERM
mkdir -p "$work/root"
cd "$work"

# The host's mirrors of Debian and its proxy. With no mirror, mmdebstrap takes the public ones.
# shellcheck disable=SC2016 # apt's own variables
sources=$(apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Origin: Debian' 'Component: main' |
    sed -En "s/^(http[^ ]+) [a-z]+(-security)?\$/deb \1 $release\2 main/p" | sort -u)
case $sources in *" $release main"*) set -- - ;; *) set -- ;; esac
eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
export http_proxy https_proxy

# Only the kernel's own package: what that depends on is for installing it.
# shellcheck disable=SC2016 # for the hook's shell
download='cd "$1" && export APT_CONFIG="$MMDEBSTRAP_APT_CONFIG" &&
    apt-get -q download $(apt-cache depends linux-image-cloud-amd64 | sed -n "s/^ *Depends: //p")'
# It works under subordinate ids, which cannot reach the user's own folders.
echo "$sources" | TMPDIR=/var/tmp mmdebstrap --mode=unshare --variant=extract --format=tar \
    --keyring=$keyring --skip=check/signed-by --skip=output/dev \
    --extract-hook="$download" $release - "$@" >packages.tar
tar --extract --file packages.tar --wildcards './linux-*.deb'
for package in ./*.deb; do
    dpkg-deb --extract "$package" root
done

cd root
[ -e lib ] || ln -s usr/lib lib
chmod -R a+rX .
for modules in lib/modules/*; do
    depmod --basedir . "${modules##*/}"
done
sync --file-system .
mv "$work/root" "$folder"
