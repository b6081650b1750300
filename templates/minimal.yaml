name: tpl-minimal
description: The base system, with systemd, sudo, git and curl
image: debian
