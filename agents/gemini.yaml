version: 1
label: Gemini CLI
tool: gemini-cli
process: '^gemini(\.js)?( |$)'
commands:
  start: [gemini, "{flags}", --prompt-interactive, "{prompt}"]
  resume: [gemini, "{flags}", --resume, latest]
unattended: [--yolo]
