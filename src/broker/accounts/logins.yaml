# The ways to log in to a built-in service, beside its plain key. login.h says how they apply.
#
#   kind, service  its name, and the service whose accounts can be of that kind
#   before         it is a service of its own, which comes with that one and is preferred to it
#   withholds      that one's placeholders which would make the agent leave this login
#   asks           what `account add` asks for; `usual` stands in for an empty answer
#   auth, placeholders  as in service.h. The secret is ${key}
#   env            variables for the branch
#   files          for the branch; see "login-file" in link/protocol.h. Only `create` makes a new one
#   quiet          as in an agent's file
#   lasts          the seconds for which a command's output is used
#
# Any other ${NAME} is one of the account's settings, as login_settings.c leaves them, or ${proof}.

- kind: bedrock
  service: anthropic
  label: Amazon Bedrock
  asks:
    - {name: region, description: AWS region, usual: us-east-1}
    - {name: key, description: Bedrock API key, secret: true}
  # It answers an expired key with 403, so no 401 would make the command run again.
  lasts: "900"
  auth:
    - type: bearer
      token: ${key}
      rules:
        - POST bedrock-runtime.${region}.amazonaws.com/model
        - GET bedrock.${region}.amazonaws.com/inference-profiles
  placeholders:
    - {env: AWS_BEARER_TOKEN_BEDROCK, prefix: ABSK}
  env: {CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "${region}", AWS_EC2_METADATA_DISABLED: "true"}

- kind: vertex
  service: anthropic
  label: Google Vertex AI
  asks:
    - {name: project, description: Google Cloud project ID}
    - {name: region, description: Vertex AI region, usual: global}
    - name: credentials
      description: Path of a service account's key file, or gcloud for its login
      usual: gcloud
  auth:
    # The token is good for all of the user's cloud, so these rules are its only limit.
    - type: bearer
      token: ${key}
      rules: ["POST ${host}/v1/projects/${project}/locations/${region}/publishers/anthropic/models"]
      endings: [":rawPredict", ":streamRawPredict"]
      headers: {X-Goog-User-Project: "", X-HTTP-Method-Override: ""}
  placeholders:
    - {env: VERTEX_ACCESS_TOKEN, prefix: ya29.}
  env:
    CLAUDE_CODE_USE_VERTEX: "1"
    CLAUDE_CODE_SKIP_VERTEX_AUTH: "1"
    ANTHROPIC_VERTEX_PROJECT_ID: ${project}
    CLOUD_ML_REGION: ${region}

- kind: openrouter
  service: anthropic
  label: OpenRouter
  asks: &openrouter-asks
    - {name: key, description: OpenRouter API key, secret: true}
  auth:
    - type: bearer
      token: ${key}
      rules:
        - openrouter.ai/api/v1/messages
        - openrouter.ai/api/v1/chat/completions
        - GET openrouter.ai/api/v1/models
  placeholders:
    - {env: ANTHROPIC_AUTH_TOKEN, prefix: sk-or-}
    - {env: OPENROUTER_API_KEY, prefix: sk-or-}
  env: {ANTHROPIC_BASE_URL: "https://openrouter.ai/api"}

- kind: gateway
  service: anthropic
  label: A gateway, by its URL
  asks: &gateway-asks
    - {name: url, description: The gateway's base URL}
    - {name: key, description: The gateway's key, secret: true}
    - {name: header, description: The header that it takes the key in, usual: Authorization}
  auth:
    - &gateway-auth
      type: header
      name: ${header}
      value: ${scheme}${key}
      rules: ["${place}/v1/messages", "GET ${place}/v1/models"]
  placeholders:
    - {env: ANTHROPIC_AUTH_TOKEN, prefix: sk-}
  env: {ANTHROPIC_BASE_URL: "https://${place}"}

# With a plain key, this only undoes what another kind has left.
- service: openai
  files:
    - &codex-key
      path: ~/.codex/auth.json
      text: |
        {"auth_mode": "apikey", "OPENAI_API_KEY": "sk-${proof}"}
    # A conversation keeps its provider's name, so with every kind both names must lead somewhere.
    - &codex-settings
      path: /etc/codex/managed_config.toml
      text: |
        # Coppice keeps this file: ${proof}
        [model_providers.coppice]
        name = "OpenAI"
        requires_openai_auth = true
        supports_websockets = true

- kind: chatgpt
  service: chatgpt
  before: openai
  withholds: [CODEX_API_KEY]
  label: A ChatGPT subscription
  auth:
    # The token also opens the user's chats, cloud tasks and connected apps.
    - type: bearer
      token: ${key}
      rules:
        - chatgpt.com/backend-api/codex/responses
        - GET chatgpt.com/backend-api/codex/models
        - POST chatgpt.com/backend-api/codex/alpha/search
        - POST chatgpt.com/backend-api/codex/images
        - GET chatgpt.com/backend-api/wham/accounts/check
        - GET chatgpt.com/backend-api/wham/config/bundle
        - GET chatgpt.com/backend-api/wham/usage
      headers: {ChatGPT-Account-Id: "${workspace}"}
  quiet: [chatgpt.com/backend-api, auth.openai.com/oauth]
  files:
    # Codex reads its plan and the token's expiry from the claims, and checks no signature.
    - path: ~/.codex/auth.json
      create: true
      text: |
        {"auth_mode": "chatgpt", "OPENAI_API_KEY": null, "last_refresh": "2099-01-01T00:00:00Z",
         "tokens": {"id_token": "${claims}.${proof}", "access_token": "${claims}.${proof}",
                    "refresh_token": "${proof}", "account_id": "${workspace}"}}
    - <<: *codex-settings
      create: true
      text: |
        # Coppice keeps this file: ${proof}
        # ChatGPT's connected apps are out of reach, and Codex would warn of that at each start.
        features.apps = false
        [model_providers.coppice]
        name = "OpenAI"
        requires_openai_auth = true
        supports_websockets = true

# Each is a provider of its own to Codex, which would otherwise use what only OpenAI's server has.
- kind: openrouter
  service: openai
  label: OpenRouter
  asks: *openrouter-asks
  auth:
    - type: bearer
      token: ${key}
      rules:
        - openrouter.ai/api/v1/responses
        - openrouter.ai/api/v1/chat/completions
        - GET openrouter.ai/api/v1/models
  placeholders:
    - {env: OPENAI_API_KEY, prefix: sk-or-}
    - {env: CODEX_API_KEY, prefix: sk-or-}
    - {env: OPENROUTER_API_KEY, prefix: sk-or-}
  env: {OPENAI_BASE_URL: "https://openrouter.ai/api/v1"}
  files:
    - *codex-key
    - <<: *codex-settings
      create: true
      text: |
        # Coppice keeps this file: ${proof}
        openai_base_url = "https://openrouter.ai/api/v1"
        model_provider = "coppice"
        [model_providers.coppice]
        name = "OpenRouter"
        base_url = "https://openrouter.ai/api/v1"
        env_key = "CODEX_API_KEY"

- kind: gateway
  service: openai
  label: A gateway, by its URL
  asks: *gateway-asks
  auth:
    - <<: *gateway-auth
      rules: ["${place}/responses", "${place}/chat/completions", "GET ${place}/models"]
  placeholders:
    - {env: OPENAI_API_KEY, prefix: sk-}
    - {env: CODEX_API_KEY, prefix: sk-}
  env: {OPENAI_BASE_URL: "https://${place}"}
  files:
    - *codex-key
    - <<: *codex-settings
      create: true
      text: |
        # Coppice keeps this file: ${proof}
        openai_base_url = "https://${place}"
        model_provider = "coppice"
        [model_providers.coppice]
        name = "Gateway"
        base_url = "https://${place}"
        env_key = "CODEX_API_KEY"
