name: gemini-cli
description: Google's Gemini CLI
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
      --no-audit --no-fund --no-update-notifier "@google/gemini-cli@${param_version}"
    rm -rf "$cache"
env:
  - {name: GEMINI_MODEL, value: "${param_model}", strategy: set-if-unset}
verify: |
  . /usr/local/lib/coppice/tool.sh
  serve '{}'
  mkdir .gemini
  echo '{"security": {"auth": {"selectedType": "gemini-api-key"}}}' >.gemini/settings.json
  sends a-first-prompt env GOOGLE_GEMINI_BASE_URL=$url GEMINI_API_KEY=none \
      GEMINI_CLI_TRUST_WORKSPACE=true gemini --prompt a-first-prompt
actions:
  - {id: launch, label: Gemini CLI, type: shell, command: gemini}
