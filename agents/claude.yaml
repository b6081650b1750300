# doc/agent-files.md describes this format. The rules were checked on Claude Code 2.1.358.
version: 1
label: Claude Code
services: [anthropic]
process: '^claude(\.exe)?( |$)'
not-process: '^[^ ]+( --?[a-z][^ ]*( [^- ][^ ]*)?)* mcp serve( -.*)?$'

commands:
  start: [claude, "{flags}", --, "{prompt}"]
  resume: [claude, "{flags}", --continue]
  resume-id: [claude, "{flags}", --resume, "{id}"]
  fork: [claude, "{flags}", --resume, "{id}", --fork-session]
unattended: [--dangerously-skip-permissions]
asking: [--permission-mode, default]
carried: [--model=, --permission-mode=, --effort=]
prepare: |
  node -e '
    const path = `${process.env.CLAUDE_CONFIG_DIR || os.homedir()}/.claude.json`;
    const config = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path)) : {};
    // All placeholders end alike, so this also covers a later change of account to a key.
    const key = process.env.ANTHROPIC_API_KEY ||
        Object.values(process.env).find(value => value.includes("coppice-placeholder-"));
    config.hasCompletedOnboarding = config.bypassPermissionsModeAccepted = true;
    ((config.projects ??= {})[process.cwd()] ??= {}).hasTrustDialogAccepted = true;
    if (key) ((config.customApiKeyResponses ??= {}).approved ??= []).push(key.slice(-20));
    fs.writeFileSync(path, JSON.stringify(config), {mode: 0o600});'
conversation: |
  cd "${CLAUDE_CONFIG_DIR:-$HOME/.claude}" || exit
  id=$(grep -o '"sessionId": *"[^"]*"' "sessions/$1.json" | cut -d'"' -f4)
  [ -n "$id" ] || exit
  # A fork is saved only with its first message, and until then its origin will do.
  if ls projects/*/"$id.jsonl" >/dev/null; then echo "$id"
  elif ! grep -qzx -e --fork-session "/proc/$1/cmdline"; then echo -; fi

delegate:
  command: [claude, --print, --output-format, stream-json, --verbose, --dangerously-skip-permissions]
  model: [--model, "{model}"]
  max-turns: [--max-turns, "{max-turns}"]
  resume: [--resume, "{id}"]
  permission-mode: bypassPermissions
  summary-model: true
  events:
    - id: "{session_id}"
    - when: {type: assistant}
      each: message.content
      events:
        - {when: {type: text}, say: "{text}"}
        - {when: {type: tool_use}, tool: "{name}", input: "{input}"}
    - when: {type: result}
      outcome: "{subtype}"
      failed: "{is_error}"
      report: "{result}"
      turns: "{num_turns}"
      cost: "{total_cost_usd}"
      input-tokens: "{usage.input_tokens}"
      output-tokens: "{usage.output_tokens}"

defaults:
  env:
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: 1
    # It would try ssh to GitHub, which no rule can tell from the user's own.
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: 1
quiet:
  - downloads.claude.ai/model-catalog
  - downloads.claude.ai/claude-code-releases/plugins
  - raw.githubusercontent.com/anthropics/claude-code/refs/heads/main/CHANGELOG.md

notes: /etc/claude-code/CLAUDE.md
mcp-servers:
  path: ~/.claude.json
  key: mcpServers
  local: {command: "{command}", args: "{args}", env: "{env}"}
  remote: {type: http, url: "{url}", headers: {Authorization: "Bearer ${{token-env}}"}}
settings:
  - path: ~/.claude.json
    projects: projects
    only: [mcpServers, theme, editorMode, verbose, autoCompactEnabled, diffTool, respectGitignore,
           preferredNotifChannel, todoFeatureEnabled, showTurnDuration, fileCheckpointingEnabled]
    drop: [mcpServers.*.headersHelper]
    strict: [mcpServers.*.env, mcpServers.*.headers]
  - path: ~/.claude/settings.json
    drop: [apiKeyHelper, awsAuthRefresh, awsCredentialExport, gcpAuthRefresh, otelHeadersHelper,
           forceLoginMethod, forceLoginOrgUUID, env.*_PROXY, env.*_proxy, env.NODE_EXTRA_CA_CERTS,
           env.SSL_CERT_*, env.PATH]
    strict: [env]
prompt: '^\n❯ ([^/].*)'
question: '^ (Bash) command\n([^╌]*\n){1,3}╌+\n (.*)'

rules:
  - name: headless
    state: working
    process: ' (-p|--print)( |$)'
  # A dialog takes the place of the prompt, and ends with its keys. Prose has the prompt below it.
  - name: dialog
    state: needs-you
    rows: 3
    screen: '([Ee]sc\s+to\s+(cancel|close|go|exit|reject|skip)|[Ee]nter\s+to\s+(confirm|continue|select))'
    unless: '^─+$'
  - name: spinner
    state: working
    title: '^(◐|◓|◑|◒|⠂|⠐) '
  # For those who have switched the title off.
  - name: interruptible
    state: working
    rows: 2
    screen: '^  .*esc to interrupt'
  # Under tmux its title stands still, and a narrow pane or typing hides those keys.
  - name: status
    state: working
    rows: 20
    screen: '^(·|✢|✳|✶|✻|✽|\*) [^ ].*…( \(.*)?\n( .*\n|\n)*─'
  - name: prompt
    state: idle
    screen: '^─.*\n(❯|!).*(\n([^─].*)?)*\n─.*(\n([^─].*)?)*\z'
  # Also a prompt whose top is out of sight.
  - name: transcript
    state: idle
    rows: 4
    screen: '^─+$'
    unless: '⌕'
  # A dialog without a line of keys, or in a pane too small to show it.
  - name: choice
    state: needs-you
    rows: 12
    screen: '^ +(❯ |⌕ )'

install:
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
    effort:
      description: How hard it thinks
      type: enum
      options: [low, medium, high, xhigh, max]
      reconfigurable: true
    advisor-model: {description: The model that it consults, reconfigurable: true}
    theme: {description: "Its colours, such as dark or light", reconfigurable: true}
    editor-mode: {type: enum, options: [normal, vim], reconfigurable: true}
    output-style: {description: "Such as Explanatory", reconfigurable: true}
    attribution-commit:
      description: What it adds to commit messages, which may be nothing
      default: default
      reconfigurable: true
    attribution-pr:
      description: What it adds to pull requests, which may be nothing
      default: default
      reconfigurable: true
  run:
    - |
      . /usr/local/lib/coppice/tool.sh
      install_from_npm "@anthropic-ai/claude-code@${param_version}"
  run_as_user:
    # Its welcome tour ends the program unless it can reach the login site, which a branch cannot.
    - |
      [ -e ~/.claude.json ] || (umask 077 && echo '{"hasCompletedOnboarding": true}' >~/.claude.json)
    # Where Anthropic's own installer puts it, and so where scripts look.
    - mkdir -p ~/.local/bin && ln -sf /usr/local/bin/claude ~/.local/bin/claude
    - |
      node - "${param_advisor-model}" "${param_theme}" "${param_editor-mode}" \
          "${param_output-style}" "${param_attribution-commit}" "${param_attribution-pr}" <<'END'
      const [advisor, theme, editor, style, commit, pr] = process.argv.slice(2)
      const fs = require("fs"), folder = process.env.HOME + "/.claude", file = folder + "/settings.json"
      const all = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8").trim() || "{}") : {}
      const before = JSON.stringify(all)
      if (advisor) all.advisorModel = advisor
      if (theme) all.theme = theme
      if (editor) all.editorMode = editor
      if (style) all.outputStyle = style
      if (commit != "default") (all.attribution ??= {}).commit = commit
      if (pr != "default") (all.attribution ??= {}).pr = pr
      if (JSON.stringify(all) != before) {
        fs.mkdirSync(folder, {recursive: true})
        fs.writeFileSync(file, JSON.stringify(all, null, 2) + "\n")
      }
      END
  env:
    - {name: ANTHROPIC_MODEL, value: "${param_model}", strategy: set-if-unset}
    # Its settings keep an effort for each model by its full name, which is not known here.
    - {name: CLAUDE_CODE_EFFORT_LEVEL, value: "${param_effort}", strategy: set-if-unset}
    - {name: DISABLE_AUTOUPDATER, value: "1", strategy: set-if-unset}
  verify: |
    . /usr/local/lib/coppice/tool.sh
    serve '{}'
    sends a-first-prompt env ANTHROPIC_BASE_URL=$url ANTHROPIC_API_KEY=none \
        claude --print a-first-prompt
  actions:
    - {id: launch, label: Claude Code, type: shell, command: claude}
