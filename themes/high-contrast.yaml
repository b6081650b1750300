# Bright colours on black. All text has a contrast of at least 7 to 1.
version: 1
extends: dark
palette:
  ground: "#000000"
  raised: "#000000"
  line: "#d0d0d0"
  grey: "#d0d0d0"
  ink: "#ffffff"
  strong: "#ffffff"
  red: "#ff8787"
  orange: "#ffaf00"
  yellow: "#ffff00"
  green: "#00ff5f"
  cyan: "#00ffff"
  blue: "#5fd7ff"
  purple: "#ff87ff"
roles:
  border-focus: bold yellow
  current: bold ground on strong
  current-idle: bold underline
  input: underline
  tab-current: bold ground on strong
  tab-alert: bold underline yellow
  label: bold underline
  label-focus: bold ground on yellow
  selection: ground on cyan
  diff-added-line: plain
  diff-removed-line: plain
