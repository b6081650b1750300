name: tpl-agent
description: Claude Code and Codex
parent: tpl-dev
tools:
  - claude
  - codex
