name: tpl-gemini
description: Gemini CLI
parent: tpl-dev
tools:
  - gemini-cli
