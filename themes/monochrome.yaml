# No colours, only attributes.
version: 1
roles:
  text: plain
  muted: faint
  heading: bold
  accent: bold
  key: bold
  good: plain
  warning: bold
  bad: bold underline
  border: faint
  border-focus: bold
  current: reverse
  current-idle: underline
  input: underline
  bar: plain
  bar-brand: bold
  tab: plain
  tab-current: reverse
  tab-alert: bold underline
  label: underline
  label-focus: reverse
  label-host: bold reverse
  broadcast: bold underline reverse
  selection: reverse
  match: bold underline
  graph-cpu: plain
  graph-memory: plain
  graph-disk: plain
  graph-network: plain
  diff-file: bold reverse
  diff-hunk: underline
  diff-added: bold
  diff-removed: faint
  diff-added-word: bold reverse
  diff-removed-word: underline
