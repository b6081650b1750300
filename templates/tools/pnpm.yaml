name: pnpm
description: The pnpm package manager
requires: [node]
parameters:
  version:
    description: latest, or a release such as 9 or 9.12.0
    default: latest
    pattern: 'latest|[0-9]+(\.[0-9]+){0,2}(-[A-Za-z0-9.]+)?'
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    version=${param_version}
    # Of a range, npm takes the newest that runs on this Node.js.
    install_from_npm "pnpm@${version/latest/*}"
env:
  - {name: PNPM_HOME, value: /home/agentuser/.local/share/pnpm, strategy: set-if-unset}
  - name: PATH
    value: /home/agentuser/.local/share/pnpm/bin:/home/agentuser/.local/share/pnpm
    strategy: append
    separator: ":"
verify: |
  . /usr/local/lib/coppice/tool.sh
  export HOME=$work PNPM_HOME=$work/pnpm
  node_project
  pnpm install --offline --no-frozen-lockfile
  pnpm test | grep -x installed
