name: podman
description: Podman, with a socket for Docker clients such as Testcontainers
packages:
  - podman
  - fuse-overlayfs
  - nftables
  - slirp4netns
  - apt: [aardvark-dns, catatonit, iptables, netavark, uidmap]
files:
  - path: /etc/systemd/system/podman.socket.d/agentuser.conf
    content: |
      [Socket]
      SocketGroup=agentuser
  - path: /etc/tmpfiles.d/podman-socket.conf
    content: |
      d /run/podman 0755 root root
run:
  - systemctl enable podman.socket
  # Debian 13 would run it in every branch. Its socket starts it when it is needed.
  - systemctl disable netavark-dhcp-proxy.service 2>/dev/null || true
  # Unless the docker tool is there too, Docker's socket is Podman's.
  - |
    command -v dockerd >/dev/null ||
      echo 'L /run/docker.sock - - - - /run/podman/podman.sock' >/etc/tmpfiles.d/podman-as-docker.conf
verify: |
  . /usr/local/lib/coppice/tool.sh
  tiny_image >image.tar
  # Whether a container starts also depends on the host's kernel and security modules. That must not
  # fail tpl-dev, on which every agent's template is built.
  try() {
      local who=$1
      shift
      "$@" import --quiet image.tar coppice-verify | grep sha256:
      "$@" run --rm coppice-verify /bin/cat /proc/net/dev 2>said | grep -E 'eth0|tap0' ||
          note "podman: $who's containers do not start on this host: $(tail -n 1 said)"
      "$@" rmi --force coppice-verify
  }
  if unshare --map-root-user --mount true; then
      try agentuser podman
      try root sudo podman
  else
      note "podman: this host does not allow containers inside a branch."
  fi
