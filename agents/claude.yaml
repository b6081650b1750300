version: 1
label: Claude Code
tool: claude
process: '^claude(\.exe)?( |$)'
commands:
  start: [claude, "{flags}", --, "{prompt}"]
  resume: [claude, "{flags}", --continue]
unattended: [--dangerously-skip-permissions]
