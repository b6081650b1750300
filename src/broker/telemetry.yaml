# What the agent of each service sends unasked, so that none of it is held for the user. It applies
# when a branch starts, and so also to templates that were built before an entry was made.
#
#   env    variables that switch it off, unless the template sets them
#   files  settings that do, written where there is no such file. The user's own settings win.
#   quiet  rules for the rest, which is denied without being held, unless the user allows it
anthropic:
  env: [CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1]
  quiet: []
openai:
  quiet: []
gemini:
  quiet: []
