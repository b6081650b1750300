# tmux's own prefix. Press it twice to send Ctrl+b to a program, such as Claude Code.
version: 1
extends: default

root:
  Ctrl+b: prefix
  Ctrl+Space: none
  "Ctrl+]": none

prefix:
  Ctrl+b: send-key
  f: find-pane
  Alt+n: next-alert
  E: tiled
