name: claude
description: Claude Code
requires: [node]
parameters:
  version:
    description: A version or tag of the npm package
    default: latest
    pattern: "[A-Za-z0-9][A-Za-z0-9.+-]*"
  model:
    description: The model that it starts with
    pattern: "[A-Za-z0-9][A-Za-z0-9._:/@\\[\\]-]*"
    reconfigurable: true
run:
  - |
    set -e
    cache=$(mktemp -d)
    NODE_USE_SYSTEM_CA=1 npm install --global --prefix /usr/local --cache "$cache" \
      --no-audit --no-fund --no-update-notifier "@anthropic-ai/claude-code@${param_version}"
    rm -rf "$cache"
run_as_user:
  # Its welcome tour ends the program unless it can reach the login site, which a branch cannot.
  - |
    [ -e ~/.claude.json ] || (umask 077 && echo '{"hasCompletedOnboarding": true}' >~/.claude.json)
env:
  - {name: ANTHROPIC_MODEL, value: "${param_model}", strategy: set-if-unset}
  - {name: DISABLE_AUTOUPDATER, value: "1", strategy: set-if-unset}
verify: |
  . /usr/local/lib/coppice/tool.sh
  serve '{}'
  sends a-first-prompt env ANTHROPIC_BASE_URL=$url ANTHROPIC_API_KEY=none \
      claude --print a-first-prompt
actions:
  - {id: launch, label: Claude Code, type: shell, command: claude}
