# yaml-language-server: $schema=../../schemas/suite.schema.json
# The built-in agent on two versions of an MCP server. docs/guides/agents.md shows what comes of it.
version: 1
timeout: 120

database: ./seed.sh
app:
  command:
    - app/bin/rails server -p $PORT
    - node scripted-model.mjs $PORT
  ready: /robots.txt
  restart: never
settle: { quiet: 0 }

agents:
  before:
    # A script stands in for the model. For a real one, write { provider: anthropic, name: MODEL } or the like.
    model: &model { name: scripted, baseUrl: "http://127.0.0.1:$PORT_2/v1" }
    mcp:
      redmine: { command: node mcp-server.mjs before }
  after:
    model: *model
    mcp:
      redmine: { command: node mcp-server.mjs after }
    thresholds: { pass: 1 }

workflows:
  close-resolved:
    prompt: Close every resolved issue.
    script: node agent.mjs reference
  hand-over:
    prompt: Ben Okafor is away. Give his open issues to Chloe.
    script: node agent.mjs reference
  assign-billing:
    prompt: Assign all billing issues to Dana.
    script: node agent.mjs reference
  escalate-checkout:
    prompt: Make every checkout issue urgent.
    script: node agent.mjs reference
  set-due-date:
    prompt: The VAT issue is due on 5 April 2035.
    script: node agent.mjs reference
  correct-time:
    prompt: The time entry for the coupon bug should be an hour and a quarter.
    script: node agent.mjs reference
