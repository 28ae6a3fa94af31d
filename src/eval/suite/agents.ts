import { z } from 'zod';
import { command, env, named, type Thresholds, thresholds, type Variables } from './fields.js';

const agent = z.strictObject({
  command,
  env: env.optional(),
  thresholds: thresholds.describe("Overrides the suite's thresholds").optional(),
});

/** The suite's entries that say who is evaluated. */
export const agentSettings = { agents: named(agent).optional() };

export interface Agent {
  readonly name: string;
  readonly command: string;
  readonly env: Variables;
  readonly thresholds: Thresholds;
}

export function agentsOf(file: z.output<z.ZodObject<typeof agentSettings>>): Agent[] {
  return Object.entries(file.agents ?? {}).map(([name, { command, env = {}, thresholds = {} }]) => ({
    name,
    command,
    env,
    thresholds,
  }));
}

/** What shapes the agent's trials, so that a run is resumed only with the agent that it began with. */
export function identityOf({ command, env }: Agent): unknown {
  return [command, env];
}
