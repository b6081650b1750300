name: tpl-dev
description: Build tools, Podman and the GitHub CLI
parent: tpl-minimal
packages:
  - file
  - jq
  - less
  - patch
  - ripgrep
  - unzip
  - zip
  - apt: [build-essential, openssh-client, pkg-config, procps, xz-utils]
    dnf: [gcc, gcc-c++, make, openssh-clients, pkgconf-pkg-config, procps-ng, xz]
tools:
  - podman
  - gh
