import { z } from 'zod';
import {
  type BuiltInAgent,
  DEFAULT_MAX_STEPS,
  DEFAULT_RETRIES,
  DEFAULT_SYSTEM,
  type McpServerSettings,
} from '../../agents/built-in/settings.js';
import { modelSchema } from '../../agents/model.js';
import { type Prices, priceSchema } from '../../agents/usage.js';
import { command, env, filled, keyed, named, type Thresholds, text, thresholds, type Variables } from './fields.js';

const maxTokens = z
  .int('expected a whole number of tokens')
  .positive()
  .describe('Input and output tokens after which a trial is ended');

const suchAs = (example: string) => ({
  error: ({ code }: { code: string }) => (code === 'invalid_type' ? `expected entries such as ${example}` : undefined),
});

const mcpServer = z
  .strictObject(
    {
      command: command.describe(
        "A shell command that serves MCP on its standard streams, run in the suite's directory",
      ),
      args: z
        .array(z.union([text, z.number()], 'expected text').transform(String), 'expected a list')
        .describe('Words that follow the command. $NAME stands for a variable'),
      env: env.describe('Variables, in which $NAME stands for another'),
      url: filled.describe('A server that speaks Streamable HTTP. $NAME stands for a variable'),
      headers: keyed(z.string().regex(/^[\w-]+$/), 'expected the name of a header', text).describe(
        '$NAME stands for a variable',
      ),
    },
    suchAs('{ command: COMMAND } or { url: URL }'),
  )
  .partial()
  .superRefine((server, context) => requireOneForm(server, { command: ['args', 'env'], url: ['headers'] }, context));

const toolChange = z
  .strictObject(
    {
      hidden: z.boolean().describe('The model is not offered the tool'),
      description: text.describe("Replaces the server's description"),
    },
    suchAs('{ hidden: true } or { description: TEXT }'),
  )
  .partial();

const builtIn = {
  system: text.describe('The system prompt'),
  mcp: named(mcpServer).describe('MCP servers by name'),
  tools: keyed(z.string(), '', toolChange).describe('Changes to tools, by their names'),
  maxSteps: z.int().min(1).max(1000).describe(`The most replies in a trial; ${DEFAULT_MAX_STEPS} unless set`),
  retries: z
    .int()
    .min(0)
    .max(100)
    .describe(`How often a request that failed is sent again; ${DEFAULT_RETRIES} unless set`),
  temperature: z.number().min(0).max(2),
  maxOutputTokens: z.int().positive().describe('The limit for one reply'),
};

const agent = z
  .strictObject({
    command,
    relay: z.boolean().describe("With false, the command's requests to its model do not go through cowproxy"),
    model: modelSchema.describe('In place of a command: the model for the built-in agent'),
    ...builtIn,
    env,
    maxTokens: maxTokens.describe("Overrides the suite's maxTokens"),
    thresholds: thresholds.describe("Overrides the suite's thresholds"),
  })
  .partial()
  .superRefine((entry, context) => {
    requireOneForm(entry, { command: ['relay'], model: Object.keys(builtIn) }, context);
    if (entry.relay === false && entry.maxTokens) {
      context.addIssue({
        code: 'custom',
        path: ['maxTokens'],
        message: 'tokens are counted by the relay, which is off',
      });
    }
  });

/** `forms` has each entry that chooses a form, with the entries that only that form takes. */
function requireOneForm(entry: object, forms: Readonly<Record<string, string[]>>, context: z.RefinementCtx): void {
  const names = Object.keys(forms);
  if (names.filter((name) => name in entry).length !== 1) {
    context.addIssue({ code: 'custom', message: `expected either "${names.join('" or "')}"` });
    return;
  }
  for (const [form, members] of Object.entries(forms).filter(([name]) => !(name in entry))) {
    for (const stray of members.filter((name) => name in entry)) {
      context.addIssue({ code: 'custom', path: [stray], message: `this entry goes with "${form}"` });
    }
  }
}

/** The suite's entries that say who is evaluated. */
export const agentSettings = {
  agents: named(agent).optional(),
  maxTokens: maxTokens.optional(),
  prices: keyed(z.string(), '', priceSchema).describe("The price of a million tokens, by the model's name").optional(),
};

interface Common {
  readonly name: string;
  readonly env: Variables;
  readonly thresholds: Thresholds;
  readonly maxTokens: number | undefined;
  readonly prices: Prices;
}

export type Agent = Common &
  ({ readonly command: string; readonly relay: boolean } | { readonly builtIn: BuiltInAgent });

export function agentsOf(file: z.output<z.ZodObject<typeof agentSettings>>): Agent[] {
  return Object.entries(file.agents ?? {}).map(([name, entry]) => {
    const { env = {}, thresholds = {}, maxTokens = file.maxTokens, command = '', relay = true, model } = entry;
    const common = { name, env, thresholds, maxTokens, prices: file.prices ?? {} };
    if (!model) return { ...common, command, relay };
    const {
      system = DEFAULT_SYSTEM,
      tools = {},
      maxSteps = DEFAULT_MAX_STEPS,
      retries = DEFAULT_RETRIES,
      temperature,
      maxOutputTokens,
    } = entry;
    const mcp = Object.entries(entry.mcp ?? {}).map(serverOf);
    return { ...common, builtIn: { model, system, mcp, tools, maxSteps, retries, temperature, maxOutputTokens } };
  });
}

function serverOf([name, server]: [string, z.output<typeof mcpServer>]): McpServerSettings {
  const { command, args = [], env = {}, url = '', headers = {} } = server;
  return command ? { name, command, args, env } : { name, url, headers };
}

/** What shapes the agent's trials, so that a run is resumed only with the agent that it began with. */
export function identityOf(agent: Agent): unknown {
  const { env, maxTokens } = agent;
  // More retries are a way to finish a run that an outage broke.
  const form = 'command' in agent ? agent.command : { ...agent.builtIn, retries: undefined };
  return [form, env, ...(maxTokens ? [maxTokens] : [])];
}
