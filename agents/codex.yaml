# doc/agent-files.md describes this format. The rules were checked on Codex 0.177.3.
version: 1
label: Codex
services: [openai]
process: '^codex(\.js)?( |$)'
not-process: '^[^ ]+( --?[a-z][^ ]*( [^- ][^ ]*)?)* (mcp|app|exec)-server( -.*)?$'

commands:
  start: [codex, "{flags}", --, "{prompt}"]
  resume: [codex, resume, "{flags}", --last]
  resume-id: [codex, resume, "{flags}", "{id}"]
  fork: [codex, fork, "{flags}", "{id}"]
unattended: [--dangerously-bypass-approvals-and-sandbox]
carried: [--yolo, --model=, -m=, --profile=, -p=, --sandbox=, -s=, --ask-for-approval=, -a=]
prepare: |
  home=${CODEX_HOME:-$HOME/.codex}
  mkdir -p "$home"
  if [ -n "$OPENAI_API_KEY" ] && ! grep -qs '"tokens"' "$home/auth.json"; then
    printenv OPENAI_API_KEY | codex login --with-api-key >/dev/null 2>&1
  fi
  table="[projects.\"$(pwd -P | sed 's/["\\]/\\&/g')\"]"
  grep -qsFx "$table" "$home/config.toml" ||
    printf '\n%s\ntrust_level = "trusted"\n' "$table" >>"$home/config.toml"
# It keeps a lock and a file open for each conversation that it has been in, and for its subagents'.
# The last one touched counts. One that has only a lock has no message yet.
conversation: |
  held() { find "/proc/$1/fd" -lname "*/$2"; }
  for link in $({ held "$1" 'rollout-*.jsonl'; held "$1" 'thread-writer-locks/*'; } | xargs -r ls -Lt); do
    id=$(readlink "$link" | sed -E 's/.*(.{36})\.[a-z]+$/\1/')
    file=$(held "$1" "rollout-*$id.jsonl" | head -n 1)
    [ -n "$file" ] || exec echo -
    head -n 1 "$file" | grep -q '"source":{"subagent"' || exec echo "$id"
  done

delegate:
  command: [codex, exec, --json, --skip-git-repo-check, --dangerously-bypass-approvals-and-sandbox,
            "{flags}", "-"]
  model: [--model, "{model}"]
  resume: [resume, "{id}"]
  permission-mode: danger-full-access
  events:
    - id: "{thread_id}"
    - {when: {type: item.completed, item.type: agent_message}, say: "{item.text}"}
    - {when: {type: item.completed, item.type: error}, error: "{item.message}"}
    - when: {type: item.completed}
      unless: {item.type: [agent_message, error, reasoning]}
      tool: "{item.type}"
      input: ["{item.changes.0}", "{item}"]
    - {when: {type: error}, error: "{message}"}
    - when: {type: turn.completed}
      outcome: success
      input-tokens: "{usage.input_tokens}"
      output-tokens: "{usage.output_tokens}"
    - {when: {type: turn.failed}, outcome: error, report: "{error.message}"}

defaults:
  files:
    /etc/codex/config.toml: |
      check_for_update_on_startup = false
      analytics.enabled = false
      # Its daemon would update itself, in a copy of some 400 MB that each branch makes.
      features.daemon_auto_start = false
quiet:
  - ab.chatgpt.com
  - chatgpt.com/backend-api/codex/models
  - chatgpt.com/codex/install.sh
  - api.github.com/repos/openai/codex/releases/latest
  - raw.githubusercontent.com/openai/codex/main/announcement_tip.toml
  # It tries each of these for its list of plugins.
  - github.com/openai/plugins.git
  - api.github.com/repos/openai/plugins
  - chatgpt.com/backend-api/plugins

notes: ~/.codex/AGENTS.md
mcp-servers:
  path: ~/.codex/config.toml
  key: mcp_servers
  local: {command: "{command}", args: "{args}", env: "{env}"}
  remote: {url: "{url}", bearer_token_env_var: "{token-env}"}
settings:
  - path: ~/.codex/config.toml
    # With `required`, a server that cannot start in the branch would stop Codex.
    drop: [projects, notify, forced_login_method, forced_chatgpt_workspace_id, "*_credentials_store",
           mcp_servers.*.required, "*model_instructions_file", model_catalog_json]
    strict: [mcp_servers.*.env, "*.http_headers", "*.headers", "*.query_params",
             shell_environment_policy.set]
    names: ["*.env_key", "*.bearer_token_env_var", "*.env_http_headers.*"]
prompt: '^› ([^/].*)\n(.*\n)*› [^0-9]'
question:
  - '^  Would you like to (run) the following.*\n(.*\n){1,8}  \$ (.*)'
  - '^  ([WD][a-z]+ you .*\?)'

rules:
  - name: headless
    state: working
    process: '^[^ ]+( -[^ ]+( [^- ][^ ]*)?)* (exec|e|review)( |$)'
  - name: action-required
    state: needs-you
    title: '^\[ . \] Action Required'
  # A dialog takes the place of the prompt, and ends with its keys. Prose has the prompt below it.
  - name: dialog
    state: needs-you
    rows: 3
    screen: '^ +([Pp]ress )?[Ee]nter (to )?(confirm|continue|resume|select|save|submit)'
    unless: '^›([^ ]| [^0-9]| ?$)'
  # In a small pane these show no keys. Once there is a prompt they are over.
  - name: first-run
    state: needs-you
    screen: '^  (Folder access$|Welcome to Codex,)'
    unless: '^›([^ ]| [^0-9]| ?$)'
  - name: status
    state: working
    rows: 15
    title: &spinner '^[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] '
    screen: '^[•◦] (Working( \(|$)|.*\([0-9hms ]+•)'
    unless: &starting '^[•◦] (Booting|Starting) MCP server'
  # It also spins as it connects.
  - name: spinner
    state: working
    mid-turn: true
    title: *spinner
  # For those who have switched the title off.
  - name: interruptible
    state: working
    rows: 8
    screen: '^[•◦] .* \([0-9hms ]+ • esc to interrupt\).*\n+›'
    unless: *starting
  - name: prompt
    state: idle
    screen: '^›'

install:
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
