# doc/agent-files.md describes this format. The rules were checked on Pi 1.11.0.
version: 1
label: Pi
services: [anthropic, openai, gemini]
process: '^pi( |$)'

commands:
  start: [pi, "{flags}", --, "{prompt}"]
  resume: [pi, "{flags}", --continue]
  resume-id: [pi, "{flags}", --session, "{id}"]
  fork: [pi, "{flags}", --fork, "{id}"]
# It never asks for permission, and its process shows no flags. A conversation keeps its model.
prepare: |
  node -e '
    const folder = process.env.PI_CODING_AGENT_DIR || `${os.homedir()}/.pi/agent`;
    const path = `${folder}/trust.json`;
    const trusted = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path)) : {};
    trusted[process.cwd()] ??= true;
    fs.mkdirSync(folder, {recursive: true});
    fs.writeFileSync(path, JSON.stringify(trusted, null, 2));'
conversation: cat "/dev/shm/pi-conversation.$1"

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
      // Tells Coppice which conversation to resume. Pi saves one only with its first message.
      import fs from "node:fs"
      export default pi => {
        for (const event of ["session_start", "message_end", "turn_start", "turn_end"])
          pi.on(event, (_, {sessionManager: sessions}) => {
            const saved = fs.existsSync(sessions.getSessionFile() ?? "")
            fs.writeFile(`/dev/shm/pi-conversation.${process.pid}`,
                         saved ? sessions.getSessionId() : "-", () => {})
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
