# doc/agent-files.md describes this format. The rules were checked on Gemini CLI 0.72.0.
version: 1
label: Gemini CLI
tool: gemini-cli
services: [gemini]
process: '^gemini(\.js)?( |$)'

commands:
  start: [gemini, "{flags}", "--prompt-interactive={prompt}"]
  resume: [gemini, "{flags}", --resume, latest]
  resume-id: [gemini, "{flags}", --resume, "{id}"]
unattended: [--yolo, --skip-trust]
carried: [-y, --model=, -m=, --approval-mode=]
prepare: |
  [ -z "$GEMINI_API_KEY" ] || node -e '
    const path = `${os.homedir()}/.gemini/settings.json`;
    const settings = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path)) : {};
    ((settings.security ??= {}).auth ??= {}).selectedType ??= "gemini-api-key";
    fs.mkdirSync(`${os.homedir()}/.gemini`, {recursive: true});
    fs.writeFileSync(path, JSON.stringify(settings, null, 2));'
conversation: cat "/dev/shm/gemini-conversation.$1"

delegate:
  command: [env, GEMINI_CLI_TRUST_WORKSPACE=true, gemini, --output-format, stream-json, --yolo]
  model: [--model, "{model}"]
  resume: [--resume, "{id}"]
  permission-mode: yolo
  events:
    - id: "{session_id}"
    - {when: {type: message, role: assistant}, piece: "{content}"}
    - {when: {type: tool_use}, tool: "{tool_name}", input: "{parameters}"}
    - {when: {type: error}, error: "{message}"}
    - when: {type: result}
      outcome: "{status}"
      report: "{error.message}"
      input-tokens: "{stats.input_tokens}"
      output-tokens: "{stats.output_tokens}"

defaults:
  files:
    /etc/gemini-cli/system-defaults.json: |
      {
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false}
      }
    # Its hooks add to the user's own. Its clean-up at each start would delete the file of another
    # one that has had no prompt yet, whose conversation could then never be resumed.
    /etc/gemini-cli/settings.json: |
      {
        "general": {"sessionRetention": {"enabled": false}},
        "hooks": {
          "SessionStart": [{"hooks": [{"type": "command", "command": ". /etc/gemini-cli/coppice.sh"}]}],
          "BeforeAgent": [{"hooks": [{"type": "command", "command": ". /etc/gemini-cli/coppice.sh"}]}]
        }
      }
    /etc/gemini-cli/coppice.sh: |
      # Tells Coppice which conversation to resume. There is none before its first prompt.
      if grep -qE '"source": *"(startup|clear)"'; then echo -; else echo "$GEMINI_SESSION_ID"; fi \
          >"/dev/shm/gemini-conversation.$PPID"
quiet: [play.googleapis.com/log]

notes: ~/.gemini/GEMINI.md
mcp-servers:
  path: ~/.gemini/settings.json
  key: mcpServers
  local: {command: "{command}", args: "{args}", env: "{env}"}
  remote: {httpUrl: "{url}", headers: {Authorization: "Bearer ${{token-env}}"}}
settings:
  - path: ~/.gemini/settings.json
    drop: [security.auth, selectedAuthType, tools.sandbox, sandbox]
    strict: [mcpServers.*.env, mcpServers.*.headers]
prompt: '^ ?> ([^/ ].*)'
question: '^│ ([^│]*\?) *│$'

rules:
  - name: headless
    state: working
    process: ' (-p|--prompt)( |=|$)'
  - name: action-required
    state: needs-you
    title: '^✋'
  # A frame that comes and goes by itself at each start.
  - name: signing-in
    state: idle
    rows: 6
    screen: '^│ . Waiting for auth'
  # A dialog is a frame in the place of the prompt. The title does not tell of every one.
  - name: dialog
    state: needs-you
    rows: 2
    screen: '^ ?╰─+╯(\z|\n +Press Ctrl\+O)'
  - name: sessions
    state: needs-you
    screen: '^ Chat Sessions \('
    rows: 20
    unless: 'Type your message'
  - name: busy
    state: working
    title: '^(✦|⏲)'
  # For those who have switched the title off.
  - name: interruptible
    state: working
    rows: 12
    screen: '^ ?[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] .*\(esc to cancel'
  - name: ready
    state: idle
    title: '^◇'
  - name: prompt
    state: idle
    screen: '^▄+\n [>!*] '

install:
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
    effort:
      description: How hard it thinks
      type: enum
      options: [minimal, low, medium, high, xhigh]
      reconfigurable: true
  run:
    - |
      . /usr/local/lib/coppice/tool.sh
      install_from_npm "@google/gemini-cli@${param_version}"
  run_as_user:
    # It may swap a model for its successor. Those that take a level all descend from chat-base-3.
    - |
      [ -z "${param_effort}" ] || node - "${param_model}" "${param_effort}" <<'END'
      const [model, effort] = process.argv.slice(2)
      const fs = require("fs"), folder = process.env.HOME + "/.gemini", file = folder + "/settings.json"
      const all = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8").trim() || "{}") : {}
      const thinkingConfig = {thinkingLevel: effort.toUpperCase()}
      const overrides = (all.modelConfigs ??= {}).customOverrides ??= []
      for (const name of ["chat-base-3", model].filter(name => name && !name.startsWith("gemini-2")))
        overrides.push({match: {model: name}, modelConfig: {generateContentConfig: {thinkingConfig}}})
      fs.mkdirSync(folder, {recursive: true})
      fs.writeFileSync(file, JSON.stringify(all, null, 2) + "\n")
      END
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
