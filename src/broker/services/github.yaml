name: gh
proxy:
  config-namespace: github
  configuration:
    token: {description: GitHub token, secret: true}
  auth:
    - domains: [api.github.com, uploads.github.com, raw.githubusercontent.com]
      type: bearer
      token: ${token}
      # These trade the token for a short-lived one, which works from anywhere.
      withheld: [/copilot_internal/v2, /copilot_internal/token]
    - domains: [github.com, codeload.github.com]
      type: basic
      username: x-access-token
      password: ${token}
  placeholders:
    - {env: GH_TOKEN, prefix: ghp_}
    - {env: GITHUB_TOKEN, prefix: ghp_}
