# What the agent of each service sends unasked, so that none of it is held for the user. It applies
# when a branch starts, and so also to templates that were built before an entry was made.
#
#   env    variables that switch it off, unless the template sets them
#   files  settings that do, written where there is no such file. The user's own settings win.
#   quiet  rules for the rest, which is denied without being held, unless the user allows it
anthropic:
  env:
    - CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
    # It would try ssh to GitHub, which no rule can tell from the user's own.
    - CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1
  quiet:
    - downloads.claude.ai/model-catalog
    - downloads.claude.ai/claude-code-releases/plugins
    - raw.githubusercontent.com/anthropics/claude-code/refs/heads/main/CHANGELOG.md
openai:
  files:
    /etc/codex/config.toml: |
      check_for_update_on_startup = false
      analytics.enabled = false
      # Its daemon would update itself, in a copy of some 400 MB that each branch makes.
      features.daemon_auto_start = false
  quiet:
    - ab.chatgpt.com
    - chatgpt.com/backend-api/codex/models
    - chatgpt.com/codex/install.sh
    - api.github.com/repos/openai/codex/releases/latest
    - raw.githubusercontent.com/openai/codex/main/announcement_tip.toml
    # It tries each of these for its list of plugins.
    - github.com/openai/plugins.git
    - api.github.com/repos/openai/plugins
    - chatgpt.com/backend-api/plugins
gemini:
  files:
    /etc/gemini-cli/system-defaults.json: |
      {
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false}
      }
  quiet: [play.googleapis.com/log]
