
attempts:
  d: diff
  Enter: pane
  t: tile
  r: test
  R: change-test
  V: check
  X: check-with
  a: choose
  A: choose
  K: keep
  x: destroy

prose:
  Alt+Enter: new-line
  Shift+Enter: new-line
