name: gh
proxy:
  config-namespace: github
  configuration:
    token: {description: GitHub token, secret: true}
  auth:
    - domains: [api.github.com, uploads.github.com, raw.githubusercontent.com]
      type: bearer
      token: ${token}
    - domains: [github.com, codeload.github.com]
      type: basic
      username: x-access-token
      password: ${token}
  placeholders:
    - {env: GH_TOKEN, prefix: ghp_}
    - {env: GITHUB_TOKEN, prefix: ghp_}
