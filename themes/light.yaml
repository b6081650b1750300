# Deep colours on paper, in the roles of the dark theme.
version: 1
extends: dark
palette:
  ground: "#fafaf7"
  raised: "#e9eaec"
  highlight: "#c8daf5"
  line: "#a4a9b2"
  grey: "#616773"
  ink: "#2b2f37"
  strong: "#101216"
  red: "#bf2630"
  orange: "#a84a00"
  yellow: "#875f00"
  green: "#2a7442"
  cyan: "#086f80"
  blue: "#1a56cc"
  purple: "#7a3fc0"
roles:
  match: strong on 222
