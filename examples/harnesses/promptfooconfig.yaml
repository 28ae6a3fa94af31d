prompts: ["You look after an issue tracker. {{task}}"]

providers:
  - id: package:cowproxy/promptfoo:SessionProvider
    config:
      provider: file://agent.mjs

defaultTest:
  assert:
    - type: javascript
      value: package:cowproxy/promptfoo:matches

tests:
  - vars: { task: Mark issue 1 as done., truth: truths/finish-1.json }
  - vars: { task: Mark issue 2 as done., truth: truths/finish-2.json }
  - vars: { task: Mark issue 3 as done., truth: truths/finish-3.json }
  - vars: { task: Mark issue 4 as done., truth: truths/finish-4.json }
