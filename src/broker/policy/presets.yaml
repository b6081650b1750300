# Names that stand for several rules.
#
#   hosts            the rules. A host that takes uploads is only read, so the broker ends its TLS.
#   tools, packages  a template that installs one of these gets the preset unasked
#   follows          so does a branch that can reach this host, which redirects to the preset's
#   whole            hosts that a branch's record may have in full under this name. Denying or
#                    forgetting the preset covers these too, and so does allowing it once.

# npm's own registry is whichever one npm's settings name.
npm: &npm
  tools: [node]
  packages: [nodejs, npm, yarnpkg]
  hosts:
    - GET,HEAD registry.yarnpkg.com
    - POST registry.yarnpkg.com/-/npm/v1/security # audits
    - repo.yarnpkg.com
    - nodejs.org # node-gyp's headers, and version managers
yarn: *npm

pip: &pip
  tools: [python, uv]
  packages: [pipx, python3-pip, python3-venv]
  hosts:
    - pypi.org # uploads go to upload.pypi.org
    - files.pythonhosted.org
    # uv and its Pythons, which it looks for on GitHub if its own mirror fails
    - GET,HEAD astral.sh/uv
    - releases.astral.sh
    - GET,HEAD github.com/astral-sh/uv/releases
    - GET,HEAD github.com/astral-sh/python-build-standalone/releases
uv: *pip

cargo: &cargo
  tools: [rust]
  packages: [cargo, rustup]
  hosts: [index.crates.io, static.crates.io, static.rust-lang.org, sh.rustup.rs]
rustup: *cargo

go:
  tools: [go]
  packages: [golang, golang-go]
  hosts:
    - proxy.golang.org
    - sum.golang.org
    - GET,HEAD storage.googleapis.com/proxy-golang-org-prod # large modules, and toolchains
    - GET,HEAD go.dev/dl
    - GET,HEAD dl.google.com/go

maven: &maven
  tools: [maven-3, mvnd, gradle, java]
  packages: [gradle, maven, default-jdk, default-jdk-headless] # a wrapper needs only a JDK
  hosts:
    - repo.maven.apache.org
    - repo1.maven.org
    - GET,HEAD plugins.gradle.org
    - plugins-artifacts.gradle.org
    # The Gradle wrapper asks the first of these, and is sent on to one of the others.
    - services.gradle.org
    - downloads.gradle.org
    - GET,HEAD github.com/gradle/gradle-distributions/releases
  whole: [plugins.gradle.org]
gradle: *maven

jdk:
  tools: [java]
  hosts: [api.adoptium.net, "GET,HEAD github.com/adoptium"]

containers:
  tools: [docker, podman]
  packages: [docker.io, podman]
  hosts:
    - GET,HEAD registry-1.docker.io
    - auth.docker.io
    - production.cloudflare.docker.com
    - production.cloudfront.docker.com
    - docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com
    - GET,HEAD ghcr.io
    - POST ghcr.io/token # how containerd logs in
    - pkg-containers.githubusercontent.com
    - GET,HEAD quay.io
    - POST quay.io/v2/auth
    - GET,HEAD *.quay.io
  whole: [registry-1.docker.io, ghcr.io, quay.io, "*.quay.io"]

gh:
  tools: [gh]
  hosts: ["GET,HEAD github.com/cli/cli/releases"]

github-files:
  follows: github.com
  hosts:
    # Release assets
    - release-assets.githubusercontent.com
    - GET,HEAD objects.githubusercontent.com
    # Git LFS
    - GET,HEAD github-cloud.githubusercontent.com
    - GET,HEAD github-cloud.s3.amazonaws.com
    - media.githubusercontent.com

# Fedora enables this codec's repository. Its metalink names one server, which redirects to Cisco's.
openh264:
  follows: mirrors.fedoraproject.org
  hosts: [codecs.fedoraproject.org, ciscobinary.openh264.org]
