name: docker
description: Docker, with Compose
packages:
  - docker-compose
  - apt: docker.io
    dnf: moby-engine
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    # Debian 13 has the client apart from the daemon.
    command -v docker >/dev/null || install_packages 'docker-cli docker-buildx' docker-cli
  - rm -f /etc/tmpfiles.d/podman-as-docker.conf
  - usermod --append --groups docker agentuser
  - systemctl enable docker.service
  # Debian 12 has Compose only as a program of its own. This makes it `docker compose` as well.
  - |
    set -e
    docker compose version >/dev/null 2>&1 && exit 0
    mkdir -p /usr/local/lib/docker/cli-plugins
    cd /usr/local/lib/docker/cli-plugins
    cat >docker-compose <<'END'
    #!/bin/sh
    if [ "$1" = docker-cli-plugin-metadata ]; then
        echo '{"SchemaVersion": "0.1.0", "Vendor": "Coppice", "ShortDescription": "Compose"}'
        exit
    fi
    [ "$1" != compose ] || shift
    exec docker-compose "$@"
    END
    chmod 755 docker-compose
verify: |
  . /usr/local/lib/coppice/tool.sh
  tiny_image | docker import - coppice-verify
  echo 'services: {one: {image: coppice-verify, command: [/bin/cat, /proc/net/dev]}}' >compose.yaml
  docker compose --project-name verify run --rm -T one </dev/null | grep eth0
  docker compose --project-name verify down
  docker rmi coppice-verify
ready: docker info
