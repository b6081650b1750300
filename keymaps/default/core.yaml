# The default keymap is the files of this folder, one after another.
version: 1

root:
  Ctrl+Space: prefix
  "Ctrl+]": prefix

global:
  ":": commands
  "?": help
  J: jobs
  Ctrl+r: reload
  Ctrl+l: redraw

view:
  q: close
  Esc: close
  "Ctrl+[": close
  Ctrl+c: close

list:
  Up: up
  Down: down
  k: up
  j: down
  Ctrl+p: up
  Ctrl+n: down
  PgUp: page-up
  PgDn: page-down
  Space: page-down
  Ctrl+u: half-up
  Ctrl+d: half-down
  Home: top
  End: bottom
  g: top
  G: bottom
  Left: left
  Right: right
  h: left
  l: right

form:
  Enter: accept
  Ctrl+j: accept
  Esc: cancel
  "Ctrl+[": cancel
  Ctrl+c: cancel
  Ctrl+g: cancel
  Tab: next
  Down: next
  Ctrl+n: next
  Shift+Tab: previous
  Up: previous
  Ctrl+p: previous
  Ctrl+y: alternate

confirm:
  y: accept
  Enter: accept
  n: cancel
  Esc: cancel
  q: cancel
  Ctrl+c: cancel
  "!": alternate

edit:
  Left: left
  Right: right
  Ctrl+b: left
  Ctrl+f: right
  Home: start
  End: end
  Ctrl+a: start
  Ctrl+e: end
  Backspace: erase
  Ctrl+h: erase
  Delete: erase-next
  Ctrl+w: erase-word
  Ctrl+u: erase-start
  Ctrl+k: erase-end

pager:
  /: search
  n: next-match
  N: previous-match

dashboard:
  n: new
  i: new-agent
  I: log-in
  N: new-task
  T: tasks
  H: hosts
  u: restore
  S: stop-all
  W: bring-back
  Tab: switch-list
  "!": next-alert
  /: filter
  Esc: clear
  q: leave
  Ctrl+c: leave
  2: tab-2
  3: tab-3
  4: tab-4
  5: tab-5

welcome:
  Enter: first-agent

overview:
  m: answer
  F: project
  "=": sort
  z: fold
  Z: fold-project
  "]": next-page
  "[": previous-page
  +: enlarge

group:
  Enter: unfold

typing:
  Ctrl+q: leave

processes:
  s: sort
  t: tree
  x: end

branches:
  Enter: shell
  Ctrl+j: shell
  o: new-shell
  Space: mark
  t: tile
  s: start-stop

jobs:
  Enter: log
  x: cancel

