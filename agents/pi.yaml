# doc/agent-files.md describes this format. The rules were checked on Pi 1.11.0.
version: 1
label: Pi
services: [anthropic, openai, gemini]
unusable: [chatgpt, vertex]
process: '^pi( |$)'

commands:
  start: [pi, "{flags}", --, " {prompt}"] # it takes a leading @ for a file
  resume: [pi, "{flags}", --continue]
  resume-id: [pi, "{flags}", --session, "{id}"]
  fork: [pi, "{flags}", --fork, "{id}"]
# By itself it never asks: this flag is the extension's, below. A conversation keeps its model.
asking: [--ask]
carried: [--ask]
prepare: |
  node -e '
    const folder = process.env.PI_CODING_AGENT_DIR || `${os.homedir()}/.pi/agent`;
    const path = `${folder}/trust.json`;
    const trusted = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path)) : {};
    trusted[process.cwd()] ??= true;
    fs.mkdirSync(folder, {recursive: true});
    fs.writeFileSync(path, JSON.stringify(trusted, null, 2));'
# It saves a conversation only with its first message.
conversation: |
  { read -r id && read -r file; } <"/dev/shm/pi-conversation.$1" || exit
  [ -s "$file" ] && echo "$id" || echo -

delegate:
  command: [pi, --mode, json, --approve]
  model: [--model, "{model}"]
  resume: [--session, "{id}"]
  permission-mode: unrestricted
  events:
    - {when: {type: session}, id: "{id}"}
    - when: &answer {type: message_end, message.role: assistant}
      each: message.content
      events:
        - {when: {type: text}, say: "{text}"}
        - {when: {type: toolCall}, tool: "{name}", input: "{arguments}"}
      outcome: success
      sum: true
      turns: 1
      cost: "{message.usage.cost.total}"
      input-tokens: "{message.usage.input}"
      output-tokens: "{message.usage.output}"
    - when: {<<: *answer, message.stopReason: [error, aborted]}
      error: "{message.errorMessage}"
      report: "{message.errorMessage}"
      outcome: error

defaults:
  env: {PI_OFFLINE: 1, PI_TELEMETRY: 0}
quiet: [pi.dev/api]

notes: ~/.pi/agent/AGENTS.md
mcp-servers:
  path: ~/.pi/agent/mcp.json
  key: mcpServers
  local: {command: "{command}", args: "{args}", env: "{env}"}
  remote: {url: "{url}", headers: {Authorization: "Bearer ${{token-env}}"}}
settings:
  - {path: ~/.pi/agent/settings.json, drop: [httpProxy, shellPath, sessionDir]}
  - path: ~/.pi/agent/mcp.json
    strict: [mcpServers.*.env, mcpServers.*.headers]
question: '^ (Allow [a-z_]+)\?\n (.*)'

rules:
  - name: headless
    state: working
    process: ' (-p|--print|--mode[ =](json|rpc))( |$)'
  # A dialog takes the place of the editor, between the same two lines, and starts with a blank row.
  - name: dialog
    state: needs-you
    screen: '^─+\n\n([^─].*\n|\n)*(tab scope| ?[→›] | ↑↓ navigate).*(\n[^─].*|\n)*(\n─+(\n[^─].*)*)?\z'
    rows: 60
  - name: spinner
    state: working
    screen: '^── [⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] .*(\n[^─].*|\n)*\n─.*(\n[^─].*){1,3}\z'
  - name: prompt
    state: idle
    screen: '^─.*(\n[^─].*|\n)*\n─.*(\n[^─].*){1,3}\z'

install:
  description: The Pi coding agent
  requires: [node]
  # It would download these from GitHub.
  packages: [fd-find, ripgrep]
  parameters:
    version:
      description: A version or tag of the npm package
      default: latest
      pattern: "[A-Za-z0-9][A-Za-z0-9.+-]*"
    provider:
      description: Whose model it starts with, such as anthropic, openai or google
      pattern: "[a-z][a-z0-9_-]*"
      reconfigurable: true
    model:
      description: The model that it starts with
      pattern: "[A-Za-z0-9][A-Za-z0-9._:/@-]*"
      reconfigurable: true
    effort:
      description: How hard it thinks
      type: enum
      options: ["off", minimal, low, medium, high, xhigh, max]
      reconfigurable: true
  run:
    - |
      . /usr/local/lib/coppice/tool.sh
      install_from_npm "@earendil-works/pi-coding-agent@${param_version}"
  run_as_user:
    - |
      node - "${param_provider}" "${param_model}" "${param_effort}" <<'END'
      const [provider, model, effort] = process.argv.slice(2)
      const fs = require("fs"), folder = process.env.HOME + "/.pi/agent", file = folder + "/settings.json"
      const all = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8").trim() || "{}") : {}
      if (provider) all.defaultProvider = provider
      if (model) all.defaultModel = model
      if (effort) all.defaultThinkingLevel = effort
      fs.mkdirSync(folder + "/extensions", {recursive: true})
      if (provider || model || effort) fs.writeFileSync(file, JSON.stringify(all, null, 2) + "\n")
      END
    - |
      cat >~/.pi/agent/extensions/coppice.js <<'END'
      import fs from "node:fs"
      export default pi => {
        // A gateway's placeholder is good only at the gateway.
        for (const provider of ["anthropic", "openai"]) {
          const baseUrl = process.env[`${provider.toUpperCase()}_BASE_URL`]
          if (baseUrl) pi.registerProvider(provider, {baseUrl})
        }
        pi.registerFlag("ask", {type: "boolean", description: "Ask before each command or edit"})
        // Tells Coppice which conversation to resume, and the flags that Pi's title has hidden.
        pi.on("session_start", (_, {sessionManager: sessions, hasUI}) => {
          process.title = "pi" + (!hasUI ? " -p" : pi.getFlag("ask") ? " --ask" : "")
          fs.writeFile(`/dev/shm/pi-conversation.${process.pid}`,
                       `${sessions.getSessionId()}\n${sessions.getSessionFile() ?? ""}\n`, () => {})
        })
        pi.on("tool_call", async ({toolName, input}, {ui}) => {
          if (!pi.getFlag("ask") || ["read", "grep", "find", "ls"].includes(toolName)) return
          if (!await ui.confirm(`Allow ${toolName}?`, input.command ?? input.path ?? JSON.stringify(input)))
            return {block: true, reason: "The user has refused it."}
        })
      }
      END
  verify: |
    . /usr/local/lib/coppice/tool.sh
    serve '{}'
    mkdir -p .pi/agent
    echo '{"providers": {"anthropic": {"baseUrl": "'$url'"}}}' >.pi/agent/models.json
    sends a-first-prompt env ANTHROPIC_API_KEY=none pi --offline --print a-first-prompt
  actions:
    - {id: launch, label: Pi, type: shell, command: pi}
