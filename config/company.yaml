# yaml-language-server: $schema=schema.json
# Two teams and three upstreams in one process.
# Set OPENAI_API_KEY, ANTHROPIC_API_KEY, SUPPORT_KEY and PEOPLE_KEY.

upstream:                          # the default: every model that no other upstream lists
  base_url: ${OPENAI_URL:-https://api.openai.com/v1}
  api_key: ${OPENAI_API_KEY}
upstreams:
  claude:
    kind: anthropic                # gets POST /v1/messages
    base_url: ${ANTHROPIC_URL:-https://api.anthropic.com/v1}
    api_key: ${ANTHROPIC_API_KEY}
    models: ["claude-*"]
  local:
    base_url: ${LOCAL_URL:-http://vllm:8000/v1}
    models: ["llama*"]
    trusted: true                  # your own server, which gets text as it is

callers:
  api_keys:
    - {name: support-app, key: "${SUPPORT_KEY}", roles: [support]}
    - {name: people-app, key: "${PEOPLE_KEY}", roles: [hr]}

privacy:                           # what every profile inherits
  actions: {SECRET: redact}

profiles:
  support:
    roles: [support]
    upstreams: [default, claude]
    privacy:
      terms: {CUSTOMER: customers.txt}
    tools:
      policies:
        send_email: {disclose: [EMAIL_ADDRESS, PERSON, CUSTOMER]}
  people:
    roles: [hr]
    upstreams: [claude, local]
    privacy:
      rules:
        - {entity_type: EMPLOYEE_ID, pattern: '\bE-\d{5}\b'}
    tools:
      unlisted: deny
