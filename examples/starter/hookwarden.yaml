# yaml-language-server: $schema=./node_modules/hookwarden/hookwarden.schema.json
# Hookwarden's settings. Each has a default, and `npx hookwarden config check` prints them all.
# The manual is in node_modules/hookwarden/docs.

bots:
  # `hookwarden up` runs these beside Hookwarden. In production, run each as a service of its own.
  startWithUp: [bot.mjs]

# Repositories whose issues are polled.
# repositories: [acme/api]

# A bot that already takes webhooks. Its secret is in .env, under the name that you give here.
# destinations:
#   - name: my-probot
#     url: http://127.0.0.1:4000/api/github/webhooks
#     secretEnv: PROBOT_SECRET

# Where alerts are posted, such as a Slack webhook.
# alerts:
#   urlEnv: ALERT_URL
