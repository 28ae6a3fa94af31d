# yaml-language-server: $schema=../../schemas/suite.schema.json
version: 1
timeout: 120

database: ./seed.sh
app:
  command: ./gitea.sh web
  ready: /api/healthz
  instances: 2

# Both are scripts. workflows.mjs says what each does.
agents:
  scripted-roundabout:
    command: node agent.mjs roundabout
    thresholds: { pass: 1 }
  scripted-near-miss:
    command: node agent.mjs nearMiss

workflows:
  file-bugs:
    prompt: File two bugs, "Sitemap lists hidden products" and "Typo in the footer".
    script: node agent.mjs reference
  close-bugs:
    prompt: Close every bug.
    script: node agent.mjs reference
  hand-over:
    prompt: Ben is away. Give his issues to Ada.
    script: node agent.mjs reference
  add-label:
    prompt: 'Make a label "payments" in the colour #aa3300, and add it to the coupon issue and the gift card issue.'
    script: node agent.mjs reference
  roll-over:
    prompt: Move all of Sprint 11 to a new milestone, Sprint 12, which is due on 5 April 2035.
    script: node agent.mjs reference
  ask:
    prompt: On the issue about thumbnails, ask "Which browser is this?"
    script: node agent.mjs reference
  rename:
    prompt: Rename the invoices issue to "Send invoices by email", and describe it with "As a PDF."
    script: node agent.mjs reference
  block:
    prompt: Record that the coupon bug blocks paying with a gift card.
    script: node agent.mjs reference
  log-time:
    prompt: Log an hour and a half on the coupon bug.
    script: node agent.mjs reference
  onboard:
    prompt: >-
      Add the user dana (Dana Ruiz, dana@example.test, password only-for-this-check). Also make a team qa that may read
      the storefront's issues, with Chloe in it.
    script: node agent.mjs reference
