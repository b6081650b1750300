name: perf
description: perf and strace
packages:
  - strace
  - apt: linux-perf
    dnf: perf
agent_note: >-
  In a container, perf sees only what the host's kernel.perf_event_paranoid allows, and eBPF
  programs cannot be loaded, even by root.
verify: |
  . /usr/local/lib/coppice/tool.sh
  strace -e trace=execve -o calls true
  grep execve calls
  perf bench sched pipe --loop 10
  perf stat -e task-clock true ||
      note "perf: this host's kernel.perf_event_paranoid does not let agentuser count events."
