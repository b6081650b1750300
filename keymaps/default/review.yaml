work:
  d: diff
  f: fetch
  x: destroy
