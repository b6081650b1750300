# doc/agents.md describes this format. The rules were checked on Codex 0.177.3.
version: 1
label: Codex
tool: codex
process: '^codex(\.js)?( |$)'

commands:
  start: [codex, "{flags}", --, "{prompt}"]
  resume: [codex, resume, "{flags}", --last]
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
