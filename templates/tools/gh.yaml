name: gh
description: The GitHub CLI
packages: [gh]
env:
  - {name: GH_NO_UPDATE_NOTIFIER, value: "1", strategy: set-if-unset}
verify: gh --version
actions:
  - id: pull-requests
    label: Pull requests of ${repo_name}
    type: shell
    expand: repos
    command: cd ${repo_path} && gh pr status
