
templates:
  Enter: details
  b: build
  e: edit

tools:
  a: actions
