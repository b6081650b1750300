name: go
description: The distribution's Go
packages:
  apt: golang-go
  dnf: golang
env:
  - {name: PATH, value: /home/agentuser/go/bin, strategy: append, separator: ":"}
verify: go version
