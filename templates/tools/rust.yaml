name: rust
description: Rust, with rustup, Cargo, Clippy and rustfmt
parameters:
  version:
    description: A toolchain of rustup's, such as stable, 1.90 or nightly, or distribution
    default: stable
    pattern: '[a-z0-9][a-z0-9._-]*'
    reconfigurable: true
packages:
  - gcc
  - apt: libc6-dev
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    programs='cargo cargo-clippy cargo-fmt cargo-miri clippy-driver rust-analyzer rust-gdb rust-gdbgui
        rust-lldb rustc rustdoc rustfmt'
    download() {
        local url=https://static.rust-lang.org/rustup/dist/$(uname -m)-unknown-linux-gnu/rustup-init
        fetch $url.sha256 >sums && fetch $url >rustup-init
    }
    for program in rustup $programs; do rm -f /usr/local/bin/$program; done
    if [ $version != distribution ] && download; then
        check_sum rustup-init sums
        # One program plays each of these parts, by the name that it is called with.
        install -m 755 rustup-init /usr/local/bin/rustup
        for program in $programs; do ln -s rustup /usr/local/bin/$program; done
        # The toolchains are agentuser's, so that a project's rust-toolchain.toml can add to them.
        as_user() { runuser -u agentuser -- env -C / HOME=/home/agentuser /usr/local/bin/rustup "$@"; }
        as_user set auto-self-update disable
        as_user toolchain install $version --profile minimal --component clippy,rustfmt
        as_user default $version
        [ -e /root/.rustup ] || ln -s /home/agentuser/.rustup /root/.rustup
    else
        [ $version = distribution ] ||
            fall_back rust $version stable static.rust-lang.org "the distribution's, without rustup"
        install_packages 'cargo rust-clippy rustc rustfmt' 'cargo clippy rust rustfmt'
    fi
env:
  - {name: PATH, value: /home/agentuser/.cargo/bin, strategy: prepend, separator: ":"}
verify: |
  . /usr/local/lib/coppice/tool.sh
  cargo new --vcs none hello
  cd hello
  cargo run --offline | grep Hello
  cargo clippy --offline
  cargo fmt -- --check
