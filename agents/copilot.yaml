# doc/agent-files.md describes this format. The rules were checked on GitHub Copilot CLI 1.0.102.
version: 1
label: GitHub Copilot CLI
services: [github]
process: '^copilot( |$)'

commands:
  start: [copilot, "{flags}", "--interactive={prompt}"]
  resume: [copilot, "{flags}", --continue]
  resume-id: [copilot, "{flags}", "--resume={id}"]
unattended: [--allow-all]
carried: [--yolo, --allow-all-tools, --allow-all-paths, --allow-all-urls, --model=, --agent=,
          --reasoning-effort=]
# Its config.json starts with comments.
prepare: |
  node -e '
    const folder = process.env.COPILOT_HOME || `${os.homedir()}/.copilot`;
    const path = `${folder}/config.json`;
    const text = fs.existsSync(path) ? fs.readFileSync(path, "utf8") : "{}";
    const config = JSON.parse(text.replace(/^\s*\/\/.*/gm, ""));
    config.trustedFolders = [...new Set([...config.trustedFolders ?? [], process.cwd()])];
    fs.mkdirSync(folder, {recursive: true});
    fs.writeFileSync(path, JSON.stringify(config, null, 2), {mode: 0o600});'
# A process marks each session that it has open, and one has events once it has had a prompt.
conversation: |
  cd "${COPILOT_HOME:-$HOME/.copilot}/session-state" || exit
  set -- */inuse.$1.lock
  [ -e "$1" ] || exit
  for lock; do shift; set -- "$@" "${lock%/*}/events.jsonl"; done
  latest=$(ls -t -- "$@" 2>/dev/null | head -n 1)
  [ -n "$latest" ] && echo "${latest%/*}" || echo -

delegate:
  command: [copilot, --output-format, json, --allow-all, --no-ask-user]
  model: ["--model={model}"]
  resume: ["--resume={id}"]
  permission-mode: allow-all
  prepare: true
  events:
    - {when: {type: assistant.message}, unless: {data.content: ""}, say: "{data.content}"}
    - {when: {type: tool.execution_start}, tool: "{data.toolName}", input: "{data.arguments}"}
    - {when: {type: assistant.turn_end}, sum: true, turns: 1}
    - {when: {type: session.error}, error: "{data.message}", report: "{data.message}"}
    - {when: {type: result}, id: "{sessionId}", outcome: error}
    - {when: {type: result, exitCode: 0}, outcome: success}

defaults:
  env: {COPILOT_AUTO_UPDATE: "false"}
quiet:
  - api.github.com/repos/github/copilot-cli/releases
  - "*.githubcopilot.com/telemetry"
  # Its memories and sessions on GitHub.
  - "*.githubcopilot.com/agents"

notes: ~/.copilot/copilot-instructions.md
mcp-servers:
  path: ~/.copilot/mcp-config.json
  key: mcpServers
  local: {type: local, command: "{command}", args: "{args}", env: "{env}", tools: ["*"]}
  remote: {type: http, url: "{url}", headers: {Authorization: "Bearer ${{token-env}}"}, tools: ["*"]}
settings:
  - path: ~/.copilot/settings.json
    drop: [proxyUrl, proxyKerberosServicePrincipal, trustedFolders]
  - path: ~/.copilot/mcp-config.json
    strict: [mcpServers.*.env, mcpServers.*.headers]
prompt: '^  ❯ ([^/ ]([^ ]| [^ ])*)  +[0-9]+:[0-9]+'
question:
  - '^│ │ (.*[^ ]) +│ │\n(│.*\n){1,3}│ Do you want to run this command'
  - '^│ ([A-Z].*\?) +│'
  - '^ Copilot needs information\.\n (.*)'

# The prompt is a box of half blocks, or without colours, a ❯ between two lines.
rules:
  - name: headless
    state: working
    process: ' (-p|--prompt)( |=|$)'
  # A dialog takes the place of the prompt, and ends with its keys. Prose has the prompt below it.
  - name: dialog
    state: needs-you
    rows: 4
    screen: '([Ee]sc(\s|│)+(to(\s|│)+)?(cancel|close)|^╰(─)+╯\z)'
    unless: '^(╹▀|─.*\n [^↑])'
  - name: status
    state: working
    rows: 6
    screen: '^(╹▀|──).*\n(.*\n)* (◉|◎|○|●|∙) '
    unless: &loading '^(╹▀|──).*\n(.*\n)* (◉|◎|○|●|∙) Load'
  - name: prompt
    state: idle
    rows: 6
    screen: '^(╹▀|──).*\n'
    unless: *loading

install:
  description: GitHub Copilot CLI
  requires: [node]
  parameters:
    version:
      description: A version or tag of the npm package
      default: latest
      pattern: "[A-Za-z0-9][A-Za-z0-9.+-]*"
    model:
      description: The model that it starts with
      pattern: "[A-Za-z0-9][A-Za-z0-9._:/@-]*"
      reconfigurable: true
  run:
    - |
      . /usr/local/lib/coppice/tool.sh
      rm -f /usr/local/bin/copilot
      install_from_npm "@github/copilot@${param_version}"
      # Pi takes COPILOT_GITHUB_TOKEN for a login of its own, so only Copilot gets that.
      rm /usr/local/bin/copilot
      cat >/usr/local/bin/copilot <<'END'
      #!/bin/sh
      [ -z "$COPPICE_COPILOT_TOKEN" ] || [ -n "$COPILOT_GITHUB_TOKEN" ] ||
          export COPILOT_GITHUB_TOKEN="$COPPICE_COPILOT_TOKEN"
      exec node /usr/local/lib/node_modules/@github/copilot/npm-loader.js "$@"
      END
      chmod 755 /usr/local/bin/copilot
  # At its first start it would unpack 235 MB, in each branch.
  run_as_user: [COPILOT_SEA_EXTRACT_ONLY=1 copilot]
  env:
    - {name: COPILOT_MODEL, value: "${param_model}", strategy: set-if-unset}
  proxy:
    config-namespace: github
    configuration:
      token: {description: GitHub token, secret: true}
    auth:
      - &token
        domains: [api.github.com]
        # The plan, and an organisation's policies.
        paths: [/copilot_internal/user, /copilot_internal/managed_settings,
                /copilot_internal/team_customizations, /copilot_internal/content_exclusion]
        type: bearer
        token: ${token}
      - &api
        <<: *token
        domains: [api.githubcopilot.com, api.individual.githubcopilot.com,
                  api.business.githubcopilot.com, api.enterprise.githubcopilot.com]
        paths: [/models, /mcp/readonly]
      - <<: *api
        paths: [/chat/completions, /responses, /v1/messages, /embeddings, /auto, /models/session]
        model: true
    # It refuses a token that starts as a classic one does, like the placeholder of gh.
    placeholders: [{env: COPPICE_COPILOT_TOKEN, prefix: github_pat_}]
  verify: |
    . /usr/local/lib/coppice/tool.sh
    serve '{}'
    sends a-first-prompt env COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL=$url \
        COPILOT_MODEL=local copilot --prompt a-first-prompt
  actions:
    - {id: launch, label: Copilot, type: shell, command: copilot}
