# Names that stand for several rules. A template that installs one of a preset's tools or packages
# gets it unasked.
pip:
  tools: [python]
  packages: [pipx, python3-pip, python3-venv]
  hosts: [pypi.org, files.pythonhosted.org]
cargo:
  tools: [rust]
  packages: [cargo, rustup]
  hosts: [index.crates.io, static.crates.io, static.rust-lang.org]
go:
  tools: [go]
  packages: [golang, golang-go]
  hosts: [proxy.golang.org, sum.golang.org]
maven:
  tools: [maven-3, mvnd]
  packages: [gradle, maven]
  hosts: [repo.maven.apache.org, repo1.maven.org, plugins.gradle.org, plugins-artifacts.gradle.org]
containers:
  tools: [docker, podman]
  packages: [docker.io, podman]
  hosts:
    - registry-1.docker.io
    - auth.docker.io
    - production.cloudflare.docker.com
    - production.cloudfront.docker.com
    - docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com
    - ghcr.io
    - pkg-containers.githubusercontent.com
    - quay.io
    - "*.quay.io"
