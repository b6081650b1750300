
access:
  e: editor
  L: ports

ports:
  Enter: forward
  f: forward
  o: browse
  x: end
  a: add
  H: grant
