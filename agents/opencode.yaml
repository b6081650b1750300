# doc/agent-files.md describes this format. The rules were checked on opencode 1.19.5.
version: 1
label: opencode
services: [anthropic, openai, gemini]
unusable: [subscription, chatgpt, vertex, gateway]
process: '^\.?opencode(\.exe)?( |$)'
not-process: '^[^ ]+ (serve|web|acp)( -.*)?$'

commands:
  start: [opencode, "{flags}", "--prompt={prompt}"]
  resume: [opencode, "{flags}", --continue]
  resume-id: [opencode, "{flags}", --session, "{id}"]
  fork: [opencode, "{flags}", --session, "{id}", --fork]
unattended: [--auto]
# By itself it asks only outside the project. This agent is defined below.
asking: [--agent, careful]
carried: [--yolo, --model=, -m=, --agent=]
conversation: cat "/dev/shm/opencode-conversation.$1"

delegate:
  command: [opencode, run, --format, json, --auto]
  model: [--model, "{model}"]
  resume: [--session, "{id}"]
  permission-mode: auto
  events:
    - id: "{sessionID}"
    - {when: {type: text}, say: "{part.text}"}
    - {when: {type: tool_use}, tool: "{part.tool}", input: "{part.state.input}"}
    - when: {type: step_finish}
      outcome: success
      sum: true
      turns: 1
      cost: "{part.cost}"
      input-tokens: "{part.tokens.input}"
      output-tokens: "{part.tokens.output}"
    - when: {type: error}
      error: &why ["{error.data.message}", "{error.name}"]
      report: *why
      outcome: error

defaults:
  env: {OPENCODE_DISABLE_AUTOUPDATE: 1, OPENCODE_DISABLE_MODELS_FETCH: 1}
quiet: [models.dev, models.opencode.ai]

notes: ~/.config/opencode/AGENTS.md
mcp-servers:
  path: ~/.config/opencode/opencode.json
  key: mcp
  local: {type: local, command: ["{command}", "{args}"], environment: "{env}"}
  remote: {type: remote, url: "{url}", headers: {Authorization: "Bearer {env:{token-env}}"}}
settings:
  - path: ~/.config/opencode/opencode.json
    strict: [mcp.*.environment, mcp.*.headers, provider.*.options]
prompt: '^  ┃\n  ┃  ([^$#△ ].*)\n  ┃\n\n     '
question:
  - '^  ┃  \$ (.*)\n(  ┃\n)+  ┃ +Allow once'
  - '^  ┃    [←→] (.*)'
  - '^  ┃  ([^ ].*\?)'

rules:
  - name: headless
    state: working
    process: '^[^ ]+( -[^ ]+( [^- ][^ ]*)?)* run( |$)'
  # A permission or a question takes the place of the prompt, and ends with its choices or keys.
  - name: dialog
    state: needs-you
    rows: 5
    screen: '^ *┃ .*(Allow once|Confirm +Cancel|enter (confirm|submit|toggle)|esc dismiss)'
    unless: '^ *╹▀'
  - name: interruptible
    state: working
    rows: 3
    screen: '^ +[⬝■]{8} .*esc +(again +to +)?interrupt'
  # It lies over the conversation.
  - name: menu
    state: needs-you
    rows: 100
    screen: '   [A-Z][A-Za-z ]*[a-z] {8,}esc( |$)'
  - name: prompt
    state: idle
    screen: '^ *╹▀+'

install:
  description: opencode
  requires: [node]
  # It would download this from GitHub.
  packages: [ripgrep]
  parameters:
    version:
      description: A version or tag of the npm package
      default: latest
      pattern: "[A-Za-z0-9][A-Za-z0-9.+-]*"
    model:
      description: The model that it starts with, as PROVIDER/MODEL
      pattern: "[A-Za-z0-9][A-Za-z0-9._:/@-]*"
      reconfigurable: true
  run:
    - |
      . /usr/local/lib/coppice/tool.sh
      install_from_npm "opencode-ai@${param_version}"
  run_as_user:
    # It would take the placeholder of gh for a Copilot login, and prefer that. Your own settings win.
    - |
      mkdir -p ~/.config/opencode && cd ~/.config/opencode &&
        { [ -e config.json ] || echo '{"disabled_providers": ["github-copilot"]}' >config.json; }
    # At its first start it would fetch this, for plugins.
    - |
      cache=$(mktemp -d)
      add() {
        npm install --prefix ~/.config/opencode --cache "$cache" --ignore-scripts --no-audit \
            --no-fund --no-update-notifier "@opencode-ai/plugin@$1"
      }
      { add "$(opencode --version)" || add latest; } && rm -r "$cache"
    - |
      [ -z "${param_model}" ] || node - "${param_model}" <<'END'
      const fs = require("fs"), file = process.env.HOME + "/.config/opencode/opencode.json"
      const all = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8").trim() || "{}") : {}
      fs.writeFileSync(file, JSON.stringify({...all, model: process.argv[2]}, null, 2) + "\n")
      END
  files:
    - path: /etc/opencode/opencode.json
      merge: json
      content: |
        {"agent": {"careful": {"mode": "primary", "description": "Asks before each command or edit",
                               "permission": {"bash": "ask", "edit": "ask", "question": "allow"}}}}
    - path: /usr/local/lib/coppice/opencode/tui.json
      content: '{"plugin": ["./conversation.js"]}'
    - path: /usr/local/lib/coppice/opencode/conversation.js
      content: |
        // Tells Coppice which conversation to resume: the one on the screen, or a subagent's parent.
        import fs from "node:fs"
        export default {id: "coppice", async tui(api) {
          let last
          setInterval(() => {
            const {name, params} = api.route.current
            const shown = name == "session" && api.state.session.get(params.sessionID)
            const id = name == "home" ? "-" : shown && (shown.parentID ?? shown.id)
            if (id && id != last)
              fs.writeFile("/dev/shm/opencode-conversation." + process.pid, last = id, () => {})
          }, 250).unref()
        }}
  env:
    - name: OPENCODE_TUI_CONFIG
      value: /usr/local/lib/coppice/opencode/tui.json
      strategy: set-if-unset
  verify: |
    . /usr/local/lib/coppice/tool.sh
    serve '{}'
    sends a-first-prompt env ANTHROPIC_API_KEY=none OPENCODE_DISABLE_MODELS_FETCH=1 \
        OPENCODE_CONFIG_CONTENT='{"provider": {"anthropic": {"options": {"baseURL": "'$url'"}}}}' \
        opencode run a-first-prompt
  actions:
    - {id: launch, label: opencode, type: shell, command: opencode}
