# Each built-in service is the `proxy` block of the tool that it is named for.
name: claude
proxy:
  config-namespace: anthropic
  model: true
  configuration:
    token:
      description: Anthropic API key, or the token from `claude setup-token`
      secret: true
  auth:
    - {domains: [api.anthropic.com], type: anthropic, token: "${token}"}
  placeholders:
    - {env: ANTHROPIC_API_KEY, prefix: sk-ant-api03-}
    - {env: CLAUDE_CODE_OAUTH_TOKEN, prefix: sk-ant-oat01-}
    - {env: ANTHROPIC_OAUTH_TOKEN, prefix: sk-ant-oat01-} # Pi's
