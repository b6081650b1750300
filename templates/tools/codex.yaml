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
  effort:
    description: How hard it thinks
    type: enum
    options: [none, minimal, low, medium, high, xhigh, max]
    reconfigurable: true
run:
  - |
    . /usr/local/lib/coppice/tool.sh
    install_from_npm "@openai/codex@${param_version}"
run_as_user:
  # Top-level keys must come before the first table.
  - |
    put() {
      [ -n "$2" ] || return 0
      mkdir -p ~/.codex && cd ~/.codex && touch config.toml &&
        printf '%s = "%s"\n' "$1" "$2" >config.new &&
        sed '/^\[/,$b; '"/^$1 *=/d" config.toml >>config.new &&
        mv config.new config.toml
    }
    put model_reasoning_effort "${param_effort}" && put model "${param_model}"
verify: |
  . /usr/local/lib/coppice/tool.sh
  serve '{}'
  sends a-first-prompt codex exec --skip-git-repo-check -c model_provider=local \
      -c "model_providers.local={name='local', base_url='$url', wire_api='responses'}" a-first-prompt
actions:
  - {id: launch, label: Codex, type: shell, command: codex}
