name: podman
description: Podman, with a socket for Docker clients such as Testcontainers
packages:
  - podman
  - fuse-overlayfs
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
  # Unless the docker tool is there too, Docker's socket is Podman's.
  - |
    command -v dockerd >/dev/null ||
      echo 'L /run/docker.sock - - - - /run/podman/podman.sock' >/etc/tmpfiles.d/podman-as-docker.conf
verify: podman --version
