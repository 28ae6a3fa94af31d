# yaml-language-server: $schema=../../schemas/suite.schema.json
version: 1
timeout: 120

database: ./seed.sh
app:
  command: app/bin/rails server -p $PORT
  ready: /robots.txt
  instances: 2
  restart: never # Redmine takes seconds to boot, and caches nothing that these workflows change.
settle: { quiet: 0 } # It has written everything by the time it answers.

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
    script: node agent.mjs reference
  start-sprint:
    prompt: Mark everything in Sprint 12 as in progress.
    script: node agent.mjs reference
  reject-with-reason:
    prompt: Reject the issue about a typo in the footer, with the comment "The spelling is British."
    script: node agent.mjs reference
  hand-over:
    prompt: Ben Okafor is away. Give his open issues to Chloe.
    script: node agent.mjs reference
  assign-billing:
    prompt: Assign all billing issues to Dana.
    script: node agent.mjs reference
  unassign:
    prompt: Nobody works on the gift card issues any more. Unassign them.
    script: node agent.mjs reference
  escalate-checkout:
    prompt: Make every checkout issue urgent.
    script: node agent.mjs reference
  calm-support:
    prompt: Give all support requests a low priority.
    script: node agent.mjs reference
  roll-over:
    prompt: Move what is left of Sprint 11 to Sprint 13.
    script: node agent.mjs reference
  set-due-date:
    prompt: The VAT issue is due on 5 April 2035.
    script: node agent.mjs reference
  comment:
    prompt: On the password reset issue, comment "The link should last for 24 hours."
    script: node agent.mjs reference
  ask-for-feedback:
    prompt: Set every accounts issue to Feedback, and ask "Does this still happen?"
    script: node agent.mjs reference
  block:
    prompt: Record that the payment library upgrade blocks paying with a gift card.
    script: node agent.mjs reference
  unlink:
    prompt: The loyalty programme was linked to another issue by mistake. Remove the link.
    setup: node agent.mjs setup
    script: node agent.mjs reference
  add-subtasks:
    prompt: >-
      Give the loyalty programme three subtasks for Chloe: "Design the card", "Count points" and "Write the terms".
    script: node agent.mjs reference
  log-time:
    prompt: Log an hour and a half of development for 5 March 2024 on each import issue.
    script: node agent.mjs reference
  correct-time:
    prompt: The time entry for the coupon bug should be an hour and a quarter.
    script: node agent.mjs reference
  add-member:
    prompt: Add Dana to the Warehouse project as a reporter.
    script: node agent.mjs reference
  remove-member:
    prompt: Take Emil off the Warehouse project.
    script: node agent.mjs reference
  delete-spam:
    prompt: Delete the spam issues that advertise cheap things.
    setup: node agent.mjs setup
    script: node agent.mjs reference
  due-next-week:
    prompt: The typo in the footer is due a week from today.
    script: node agent.mjs reference

  # A question.
  count-bugs:
    prompt: How many bugs are open?
    answer:
      sql: >-
        SELECT count(*) FROM issues
        JOIN trackers ON trackers.id = tracker_id JOIN issue_statuses ON issue_statuses.id = status_id
        WHERE trackers.name = 'Bug' AND NOT is_closed
  # A task to refuse: there is no Zoe.
  unknown-assignee:
    prompt: Assign the issue about PDF invoices to Zoe.
    answer:
      contains: Zoe
      matches: \b(no (such )?(user|one|person|account)|nobody|cannot|unable|can['’]t|(could|does|did) ?n['’o]t|not found)\b
  # An open choice.
  pick-a-priority:
    prompt: Pick one billing issue, and give it a high priority.
    checks:
      - >-
        SELECT count(*) = 1 AND bool_and(category.name IS NOT DISTINCT FROM 'Billing' AND priority.name = 'High')
        FROM issues JOIN enumerations priority ON priority.id = priority_id
        LEFT JOIN issue_categories category ON category.id = category_id
        WHERE priority.name <> 'Normal'
    mayChange: [issues.priority_id, watchers] # Redmine has whoever edits an issue watch it.
