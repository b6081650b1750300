#!/bin/sh
# kernel.sh FOLDER: runs on the host, as the user. Unpacks the distribution's kernel for virtual
# machines into FOLDER, which appears whole or not at all. apt checks what it downloads.
set -eu
export PATH="$PATH:/usr/sbin:/sbin" LC_ALL=C
umask 022
folder=$1
work=$folder.new

exec 9>"$folder.lock"
flock 9
[ ! -e "$folder" ] || exit 0
if ! command -v depmod >/dev/null; then
    echo "depmod is missing: install the package kmod" >&2
    exit 1
fi
rm -rf "$work"
trap 'rm -rf "$work"' EXIT
trap 'exit 1' TERM
mkdir -p "$work/lists/partial" "$work/debs" "$work/root"
cd "$work/debs"

# Hooks are root's, for the system's own lists.
cat >"$work/apt.conf" <<END
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Sandbox::User "root";
Dir::Cache::pkgcache "$work/packages.bin";
Dir::Cache::srcpkgcache "";
END

parts_of() {
    apt-cache -c "$work/apt.conf" depends "$@" 2>/dev/null |
        sed -En 's/^ *Depends: (linux-(image|binary|modules)-[0-9].*)/\1/p'
}

# shellcheck disable=SC2046,SC2086 # lists of package names
download() {
    image=$(parts_of linux-image-cloud-amd64)
    [ -n "$image" ] || image=$(parts_of linux-image-virtual)
    [ -n "$image" ] && apt-get -c "$work/apt.conf" -q download $image $(parts_of $image)
}

if ! download; then
    echo "The system's package lists are missing or old; fetching lists of our own"
    rm -f ./*.deb
    printf 'Dir::State::Lists "%s";\n' "$work/lists" >>"$work/apt.conf"
    apt-get -c "$work/apt.conf" -q update || :
    if ! download; then
        echo "apt could not get linux-image-cloud-amd64; check its sources and the network" >&2
        exit 1
    fi
fi

for package in ./*.deb; do
    dpkg-deb --extract "$package" "$work/root"
done
cd "$work/root"
[ -e lib ] || ln -s usr/lib lib
chmod -R a+rX .
for modules in lib/modules/*; do
    depmod --basedir . "${modules##*/}"
done
sync --file-system .
mv "$work/root" "$folder"
