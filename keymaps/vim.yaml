# After the prefix, the keys that follow Ctrl+w in Vim.
version: 1
extends: default

prefix:
  v: split-right
  s: split-down
  h: focus-left
  l: focus-right
  k: focus-up
  j: focus-down
  H: move-left
  L: move-right
  K: move-up
  J: move-down
  "<": resize-left
  ">": resize-right
  "-": resize-up
  "+": resize-down
  "=": tiled
  w: next-pane
  W: previous-pane
  p: last-pane
  x: swap-next
  r: rotate
  o: zoom
  q: close-pane
  T: break-pane
  Tab: next-tab
  Shift+Tab: previous-tab
  f: find-pane
  N: copy-mode
  R: reload

list:
  Ctrl+b: page-up
  Ctrl+f: page-down
  Ctrl+y: up
  Ctrl+e: down
