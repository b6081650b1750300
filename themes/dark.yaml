# Soft colours on charcoal.
version: 1
palette:
  ground: "#1b1d22"
  raised: "#2b2f37"
  highlight: "#39496a"
  line: "#4c5361"
  grey: "#8b93a1"
  ink: "#d0d4dc"
  strong: "#f2f4f8"
  red: "#f0686c"
  orange: "#f0a35e"
  yellow: "#e5c463"
  green: "#8bcf7a"
  cyan: "#62c8d0"
  blue: "#6fa8f5"
  purple: "#bb98f0"
roles:
  text: ink on ground
  muted: grey
  heading: bold strong
  accent: blue
  key: bold cyan
  good: green
  warning: yellow
  bad: bold red
  border: line
  border-focus: blue
  current: bold strong on highlight
  current-idle: bold on raised
  input: strong on raised
  bar: ink on raised
  bar-brand: bold green on raised
  tab: grey on raised
  tab-current: bold strong on highlight
  tab-alert: bold yellow on raised
  label: ink on raised
  label-focus: bold ground on blue
  label-host: bold ground on orange
  broadcast: bold ground on red
  selection: strong on highlight
  match: ground on yellow
  graph-cpu: green
  graph-memory: blue
  graph-disk: orange
  graph-network: purple
  diff-file: bold strong
  diff-hunk: cyan
  diff-added: green
  diff-removed: red
  syntax-comment: grey
  syntax-keyword: purple
  syntax-string: green
  syntax-constant: orange
  syntax-function: blue
  syntax-type: yellow
  syntax-name: cyan
