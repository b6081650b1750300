name: codex
description: OpenAI's Codex CLI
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
      --no-audit --no-fund --no-update-notifier "@openai/codex@${param_version}"
    rm -rf "$cache"
run_as_user:
  # Top-level keys must come before the first table.
  - |
    if [ -n "${param_model}" ]; then
      mkdir -p ~/.codex && cd ~/.codex && touch config.toml &&
        printf 'model = "%s"\n' "${param_model}" >config.new &&
        sed '1{/^model = /d;}' config.toml >>config.new &&
        mv config.new config.toml
    fi
verify: |
  . /usr/local/lib/coppice/tool.sh
  serve '{}'
  sends a-first-prompt codex exec --skip-git-repo-check -c model_provider=local \
      -c "model_providers.local={name='local', base_url='$url', wire_api='responses'}" a-first-prompt
actions:
  - {id: launch, label: Codex, type: shell, command: codex}
