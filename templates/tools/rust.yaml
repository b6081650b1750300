name: rust
description: The distribution's Rust, with Cargo, Clippy and rustfmt
packages:
  - cargo
  - gcc
  - rustfmt
  - apt: [libc6-dev, rust-clippy, rustc]
    dnf: [clippy, rust]
env:
  - {name: PATH, value: /home/agentuser/.cargo/bin, strategy: prepend, separator: ":"}
verify: cargo --version
