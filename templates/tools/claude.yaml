name: claude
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
