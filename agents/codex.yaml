version: 1
label: Codex
tool: codex
process: '^codex(\.js)?( |$)'
commands:
  start: [codex, "{flags}", --, "{prompt}"]
  resume: [codex, resume, "{flags}", --last]
unattended: [--dangerously-bypass-approvals-and-sandbox]
