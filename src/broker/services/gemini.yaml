name: gemini-cli
proxy:
  config-namespace: gemini
  model: true
  configuration:
    token: {description: Gemini API key, secret: true}
  auth:
    - domains: [generativelanguage.googleapis.com]
      type: header
      name: x-goog-api-key
      value: ${token}
  placeholders:
    - {env: GEMINI_API_KEY, prefix: AIza}
    - {env: GOOGLE_GENERATIVE_AI_API_KEY, prefix: AIza} # opencode's
