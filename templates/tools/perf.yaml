name: perf
description: perf and strace
packages:
  - strace
  - apt: linux-perf
    dnf: perf
agent_note: >-
  In a container, perf sees only what the host's kernel.perf_event_paranoid allows, and eBPF
  programs cannot be loaded, even by root.
verify: perf --version
