name: gemini-cli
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
