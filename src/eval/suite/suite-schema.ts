import { z } from 'zod';
import { modelSchema } from '../../agents/model.js';
import { regularExpression, rulesSchema } from '../../scoring/rules.js';
import { PROFILES } from '../../scoring/types.js';
import { agentSettings } from './agents.js';
import { appSettings } from './app-settings.js';
import { command, filled, named, thresholds, timeout } from './fields.js';

export const MAX_TRIALS = 1000;

const scoring = { rules: filled.describe('A rules file').optional(), scoring: rulesSchema.optional() };

const phrases = z.union([filled, z.array(filled).min(1)], 'expected text, or a list of texts');

const answer = z
  .strictObject(
    {
      sql: filled.describe("A query. The reply must give each of its values, on today's data"),
      contains: phrases.describe('What the reply must say'),
      not: phrases.describe('What the reply must not say'),
      matches: regularExpression.describe('A JavaScript regular expression, in any letter case'),
      judge: filled.describe("A rubric, by which the suite's `judge` decides"),
    },
    {
      error: ({ code }) =>
        code === 'invalid_type' ? 'expected entries such as { contains: TEXT } or { sql: QUERY }' : undefined,
    },
  )
  .partial()
  .refine((entries) => Object.keys(entries).length > 0, 'expected one of sql, contains, not, matches and judge');

const workflow = z
  .strictObject({
    prompt: filled.describe('What the agent is asked to do'),
    truths: z
      .array(filled)
      .min(1)
      .describe('Session files, of which the best score counts; truths/WORKFLOW.json unless set')
      .optional(),
    script: command.describe('A command that does the workflow correctly. Each run takes its truth anew').optional(),
    sql: phrases.describe('Statements that do the workflow correctly. Each run takes its truth anew').optional(),
    answer: answer.describe("What the agent's final reply must be").optional(),
    checks: phrases.describe("Queries that must give true in the trial's session afterwards").optional(),
    mayChange: phrases
      .describe('Tables, and columns as table.column, that the agent may change beyond the truth')
      .optional(),
    setup: command.describe('A command that prepares the starting state, once, for `record` to save').optional(),
    start: filled
      .describe('The session file with the starting state; truths/WORKFLOW.start.json if there is a setup')
      .optional(),
    timeout: timeout.optional(),
    ...scoring,
  })
  .refine(({ script, sql }) => !(script && sql), { path: ['sql'], error: 'a workflow has a script or sql, not both' });

export const suiteSchema = z
  .strictObject({
    version: z.literal(1, 'expected 1').describe('The version of this format').optional(),
    workflows: named(workflow),
    ...agentSettings,
    ...appSettings,
    trials: z.int().min(1).max(MAX_TRIALS).describe('How often each agent tries each workflow').default(1),
    timeout: timeout.default(600),
    judge: modelSchema
      .describe('A model that decides open questions of wording and choice. Rows are sent to it')
      .optional(),
    profile: z.enum(PROFILES).default('default'),
    ...scoring,
    thresholds: thresholds.describe('What each agent must reach for `eval` to exit with 0').default({}),
  })
  .superRefine(({ workflows, judge }, context) => {
    for (const [name, { answer }] of Object.entries(workflows)) {
      const message = 'a rubric needs a model: add `judge:` at the top of the suite';
      if (answer?.judge && !judge)
        context.addIssue({ code: 'custom', path: ['workflows', name, 'answer', 'judge'], message });
    }
  })
  .meta({ title: 'cowproxy suite' });

export type ExpectedAnswer = z.output<typeof answer>;

export type SuiteFile = z.output<typeof suiteSchema>;
