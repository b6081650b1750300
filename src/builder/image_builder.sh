#!/bin/bash
# Runs as root in the machine that builds an image. BUNDLE is where the steps of a build find this
# machine's certificates. What is to be built or stored arrives on stdin.
# image_builder.sh BUNDLE load NAME | context | dockerfile TARGET ARG=VALUE... | feature PATH |
#     lock | features | config | files
set -euo pipefail
bundle=$1 verb=$2
shift 2

# This is on the machine's disk for containers, beside their storage.
work=/var/lib/containers/work
result=localhost/coppice-result
# The CLI takes no local feature from outside .devcontainer, and a path may start with "..".
settings=$work/project/.devcontainer/a/b/c/d
mkdir -p $work/context $settings
cd $work

# The machine is the sandbox. A chroot needs nothing that a host may deny a nested container, and
# shares the machine's way to the broker.
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker CONTAINERS_STORAGE_CONF=$work/storage.conf
# An older Buildah fails on an image whose history does not match its layers.
flags=(--pull=never --network=host --omit-history)

choose_storage() {
    local driver=vfs
    mkdir -p try/{lower,upper,work,mount}
    if mount -t overlay -o userxattr,lowerdir=try/lower,upperdir=try/upper,workdir=try/work \
        overlay try/mount 2>/dev/null; then
        umount try/mount
        driver=overlay
    fi
    cat >storage.conf <<END
[storage]
driver = "$driver"
graphroot = "/var/lib/containers/storage"
runroot = "/run/containers/storage"
[storage.options.$driver]
ignore_chown_errors = "true"
END
}
[ -e storage.conf ] || choose_storage

# Prints where a copy of the image's files is, which is then the container NAME.
open_image() {
    buildah rm "$2" >/dev/null 2>&1 || :
    buildah from --quiet --pull=never --name "$2" "$1" >/dev/null
    buildah mount "$2"
}

# Gives an image the company's CAs and the broker's: in its stores, in those that it may install
# later, and for programs with lists of their own.
add_trust() {
    local debian=/etc/ssl/certs/ca-certificates.crt
    local fedora=/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem
    local root anchors=/usr/local/share/ca-certificates store=$debian
    root=$(open_image "$1" trusting)
    [ ! -e $fedora ] || anchors=/etc/pki/ca-trust/source/anchors store=$fedora
    buildah copy --quiet trusting "$(realpath $store)" "$bundle"
    find $anchors -name '*.crt' -exec cat {} + >anchors.crt
    buildah copy --quiet trusting $anchors /usr/local/share/ca-certificates
    [ ! -d "$root/etc/pki/ca-trust" ] ||
        buildah copy --quiet trusting $anchors /etc/pki/ca-trust/source/anchors
    for store in $debian $fedora; do
        [ ! -f "$root$store" ] || [ -L "$root$store" ] || cat anchors.crt >>"$root$store"
    done
    buildah config --env={SSL_CERT_FILE,NODE_EXTRA_CA_CERTS,REQUESTS_CA_BUNDLE,PIP_CERT}="$bundle" \
        trusting
    buildah commit --quiet --omit-history --rm trusting "$1" >/dev/null
}

build_dockerfile() {
    local target=$1 argument
    shift
    for argument; do
        flags+=("--build-arg=$argument")
    done
    cat >Dockerfile
    # The host has left out what is to be ignored.
    : >nothing
    buildah build "${flags[@]}" --file Dockerfile --ignorefile nothing --target "$target" \
        --tag $result context 2>&1 | sed -u '/^subprocess exited with status/d'
}

# Features set things up for the remote user, who here is whoever will become agentuser.
build_features() {
    local root user
    root=$(open_image $result reading)
    user=$(awk -F : '$3 == 1000 { print $1; exit }' "$root/etc/passwd")
    buildah rm reading >/dev/null
    buildah tag $result localhost/coppice-base
    node -e 'const [image, user] = process.argv.slice(1), all = JSON.parse(fs.readFileSync(0))
        console.log(JSON.stringify({...all, image, remoteUser: user || undefined}))' \
        localhost/coppice-base "$user" >$settings/devcontainer.json
    cat >docker <<END
#!/bin/bash
[ "\$1 \$2" != 'buildx build' ] || shift
[ "\$1" != build ] || set -- build ${flags[*]} --layers=false "\${@:2}"
exec podman "\$@"
END
    chmod +x docker
    mkdir -p tmp
    # After a feature's own last words come several that only say that it has failed.
    TMPDIR=$work/tmp devcontainer build --docker-path $work/docker --workspace-folder project \
        --config $settings/devcontainer.json --image-name $result 2>&1 |
        sed -uE -e 's/^\[[0-9T:.Z-]+\] |\r//g' \
            -e '/^    at |^\{"outcome"|^Error: Command failed/d' \
            -e '/^(subprocess exited with status|Exit code) [0-9]+$|^Error: building at STEP "RUN/d'
}

case $verb in
load)
    mkdir image
    tar -x -C image
    buildah tag "$(buildah pull --quiet dir:image)" "$1"
    rm -r image
    add_trust "$1"
    buildah tag "$1" $result
    ;;
context)
    tar -x -C context
    ;;
dockerfile)
    build_dockerfile "$@"
    ;;
feature)
    mkdir -p "$settings/$1"
    tar -x -C "$settings/$1"
    ;;
lock)
    cat >$settings/devcontainer-lock.json
    ;;
features)
    build_features
    ;;
config)
    buildah inspect --type image --format '{{.Config}}' $result
    ;;
files)
    tar -c --numeric-owner --xattrs --xattrs-include='*' --exclude=".$bundle" --anchored \
        -C "$(open_image $result leaving)" .
    ;;
esac
