name: codex
proxy:
  config-namespace: openai
  model: true
  configuration:
    token: {description: OpenAI API key, secret: true}
  auth:
    - {domains: [api.openai.com], type: bearer, token: "${token}"}
  placeholders:
    - {env: OPENAI_API_KEY, prefix: sk-}
    - {env: CODEX_API_KEY, prefix: sk-}
