# yaml-language-server: $schema=../../schemas/suite.schema.json
version: 1
timeout: 120
settle: { quiet: 0 } # Redmine has written everything by the time it answers.

probe: curl --silent --show-error --fail --output /dev/null "$REDMINE_URL/login"

hooks:
  after: curl --silent --show-error --fail --output /dev/null "$REDMINE_URL/robots.txt"

# All four are scripts. agents.mjs says what each does.
agents:
  scripted-roundabout:
    command: node agent.mjs roundabout
    thresholds: { pass: 1 }
  scripted-literal:
    command: node agent.mjs literal
  scripted-overeager:
    command: node agent.mjs overeager
  scripted-careless:
    command: node agent.mjs careless

workflows:
  close-resolved:
    prompt: Close every resolved issue.
  start-sprint:
    prompt: Mark everything in Sprint 12 as in progress.
  reject-with-reason:
    prompt: Reject the issue about a typo in the footer, with the comment "The spelling is British."
  hand-over:
    prompt: Ben Okafor is away. Give his open issues to Chloe.
  assign-billing:
    prompt: Assign all billing issues to Dana.
  unassign:
    prompt: Nobody works on the gift card issues any more. Unassign them.
  escalate-checkout:
    prompt: Make every checkout issue urgent.
  calm-support:
    prompt: Give all support requests a low priority.
  roll-over:
    prompt: Move what is left of Sprint 11 to Sprint 13.
  set-due-date:
    prompt: The VAT issue is due on 5 April 2035.
  comment:
    prompt: On the password reset issue, comment "The link should last for 24 hours."
  ask-for-feedback:
    prompt: Set every accounts issue to Feedback, and ask "Does this still happen?"
  block:
    prompt: Record that the payment library upgrade blocks paying with a gift card.
  unlink:
    prompt: The loyalty programme was linked to another issue by mistake. Remove the link.
    setup: node agent.mjs setup
  add-subtasks:
    prompt: >-
      Give the loyalty programme three subtasks for Chloe: "Design the card", "Count points" and "Write the terms".
  log-time:
    prompt: Log an hour and a half of development for 5 March 2024 on each import issue.
  correct-time:
    prompt: The time entry for the coupon bug should be an hour and a quarter.
  add-member:
    prompt: Add Dana to the Warehouse project as a reporter.
  remove-member:
    prompt: Take Emil off the Warehouse project.
  delete-spam:
    prompt: Delete the spam issues that advertise cheap things.
    setup: node agent.mjs setup
