name: sshd
description: The OpenSSH server, for keys only
packages: [openssh-server]
run:
  - ssh-keygen -A
  - systemctl enable ssh.service 2>/dev/null || systemctl enable sshd.service
files:
  - path: /etc/ssh/sshd_config.d/10-coppice.conf
    content: |
      PasswordAuthentication no
      KbdInteractiveAuthentication no
      PermitRootLogin no
verify: mkdir -p /run/sshd && /usr/sbin/sshd -t
verify_as_root: true
