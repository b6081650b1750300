work:
  d: diff
  D: system-diff
  f: fetch
  P: push
  U: rebase
  V: check
  X: check-with
  O: pull-request
  M: pr-comments
  x: destroy
  p: pause
  r: restart
  R: rename
  B: copy
  c: checkpoint
  C: rollback
  A: saved
  v: timeline

timeline:
  Enter: diff
  d: diff
  D: system
  s: screen
  r: rewind
  u: undo
  f: fork
  o: switch

review:
  a: accept
  A: choose
  Space: pick
  m: read
  c: comment
  C: send
  "]": next-hunk
  "[": previous-hunk
  "}": next-file
  "{": previous-file
  t: find-file
  ".": next-commit
  ",": previous-commit
  Tab: next-panel
  Shift+Tab: previous-panel
  Enter: diff-panel
  /: search
  n: next-match
  N: previous-match
  s: side-by-side
  w: ignore-space
  z: zoom
  e: more-context
  E: whole-file
  L: since
  r: refresh
  "=": against
  D: system
  f: fetch
  P: push
  U: rebase
  V: check
  X: check-with
  O: pull-request
  M: pr-comments

