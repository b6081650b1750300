name: sshd
description: The OpenSSH server, for keys only
packages:
  - openssh-server
  - dnf: openssh-clients
run:
  - ssh-keygen -A
  - systemctl enable ssh.service 2>/dev/null || systemctl enable sshd.service
files:
  - path: /etc/ssh/sshd_config.d/10-coppice.conf
    content: |
      PasswordAuthentication no
      KbdInteractiveAuthentication no
      PermitRootLogin no
verify: |
  . /usr/local/lib/coppice/tool.sh
  ssh-keyscan 127.0.0.1 | sed 's/^127.0.0.1/here/' >known_hosts
  chmod 755 .
  ssh-keygen -q -t ed25519 -N '' -f key
  # The service's own settings and host keys, with a key that is authorized only for this login.
  ssh -F none -i key -o BatchMode=yes -o UserKnownHostsFile=known_hosts \
      -o "ProxyCommand /usr/sbin/sshd -i -o StrictModes=no -o AuthorizedKeysFile=$work/key.pub" \
      agentuser@here whoami | grep -x agentuser
verify_as_root: true
