# The terminal's own colours. It names neither black nor white, so it suits any background.
version: 1
roles:
  text: default on default
  muted: faint
  heading: bold
  accent: blue
  key: bold cyan
  good: green
  warning: yellow
  bad: bold red
  border: faint
  border-focus: blue
  current: reverse
  current-idle: bold
  input: underline
  bar: plain
  bar-brand: bold green
  tab: faint
  tab-current: bold reverse
  tab-alert: bold yellow
  label: bold cyan
  label-focus: bold reverse cyan
  label-host: bold reverse yellow
  broadcast: bold reverse red
  selection: reverse
  match: reverse yellow
  graph-cpu: green
  graph-memory: blue
  graph-disk: yellow
  graph-network: magenta
  diff-file: bold
  diff-hunk: cyan
  diff-added: green
  diff-removed: red
  diff-added-word: reverse green
  diff-removed-word: reverse red
  syntax-comment: faint
  syntax-keyword: magenta
  syntax-string: green
  syntax-constant: yellow
  syntax-function: blue
  syntax-type: yellow
  syntax-name: cyan
