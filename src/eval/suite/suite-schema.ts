import { z } from 'zod';
import { rulesSchema } from '../../scoring/rules.js';
import { PROFILES } from '../../scoring/types.js';
import { agentSettings } from './agents.js';
import { appSettings } from './app.js';
import { command, filled, named, thresholds, timeout } from './fields.js';

export const MAX_TRIALS = 1000;

const scoring = { rules: filled.describe('A rules file').optional(), scoring: rulesSchema.optional() };

const workflow = z.strictObject({
  prompt: filled.describe('What the agent is asked to do'),
  truths: z
    .array(filled)
    .min(1)
    .describe('Session files, of which the best score counts; truths/WORKFLOW.json unless set')
    .optional(),
  script: command.describe('A command that does the workflow correctly, for `record`').optional(),
  setup: command.describe('A command that prepares the starting state, once, for `record` to save').optional(),
  start: filled
    .describe('The session file with the starting state; truths/WORKFLOW.start.json if there is a setup')
    .optional(),
  timeout: timeout.optional(),
  ...scoring,
});

export const suiteSchema = z
  .strictObject({
    version: z.literal(1, 'expected 1').describe('The version of this format').optional(),
    workflows: named(workflow),
    ...agentSettings,
    ...appSettings,
    trials: z.int().min(1).max(MAX_TRIALS).describe('How often each agent tries each workflow').default(1),
    timeout: timeout.default(600),
    profile: z.enum(PROFILES).default('default'),
    ...scoring,
    thresholds: thresholds.describe('What each agent must reach for `eval` to exit with 0').default({}),
  })
  .meta({ title: 'cowproxy suite' });

export type SuiteFile = z.output<typeof suiteSchema>;
