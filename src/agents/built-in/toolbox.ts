// The tools of an agent's MCP servers, as its model is to see them.

import {
  type CallToolResult,
  Client,
  ProtocolError,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { CowproxyError } from '../../errors.js';
import { listSome } from '../../scoring/wording.js';
import { isObject, textOf } from '../json.js';
import { type Environment, fillVariables, requireHttpUrl } from '../model.js';
import type { OfferedTool } from '../transcript.js';
import type { BuiltInAgent, McpCommand, McpServerSettings } from './settings.js';

const GRACE_MILLISECONDS = 2000;

export interface Surroundings {
  readonly env: Environment;
  /** The descriptor of the trial's output. */
  readonly log: number;
  /** The way to a server that is a command. Its `env` is added to the agent's. */
  transportTo(server: McpCommand): Transport;
  /** When the trial's time is up, as `Date.now` has it. */
  readonly deadline: number;
  readonly signal: AbortSignal;
}

export interface ToolResult {
  readonly text: string;
  readonly isError: boolean;
}

interface Entry extends OfferedTool {
  readonly server: string;
  readonly client: Client;
  readonly ownName: string;
}

export class Toolbox {
  /** What the servers ask a model to be told. */
  readonly instructions: string[] = [];
  private readonly entries = new Map<string, Entry>();
  private readonly clients: Client[] = [];

  /** `keys` gets what variables put into headers, to be kept out of every file. */
  constructor(
    private readonly surroundings: Surroundings,
    private readonly keys: Set<string>,
  ) {}

  get tools(): OfferedTool[] {
    return [...this.entries.values()];
  }

  async open({ mcp, tools }: BuiltInAgent): Promise<void> {
    const listed: Entry[] = [];
    for (const server of mcp) listed.push(...(await this.connect(server)));
    const names = listed.map(({ ownName }) => ownName);
    const unknown = Object.keys(tools).find((name) => !names.includes(name));
    if (unknown !== undefined) {
      throw new CowproxyError(
        'invalid',
        `"tools" names "${unknown}", which no MCP server has`,
        `Choose from: ${listSome(names, 50)}.`,
      );
    }
    for (const entry of listed) {
      const { hidden, description = entry.description } = tools[entry.ownName] ?? {};
      if (hidden) continue;
      const rival = this.entries.get(entry.name);
      if (rival) {
        const message = `the MCP servers "${rival.server}" and "${entry.server}" both have a tool "${entry.name}"`;
        throw new CowproxyError('conflict', message, 'Hide it under "tools", or leave one of the servers out.');
      }
      this.entries.set(entry.name, { ...entry, description });
    }
  }

  /** What the server refuses goes back to the model, which may recover. A server that is gone is not the model's fault. */
  async call(name: string, input: unknown): Promise<ToolResult> {
    const entry = this.entries.get(name);
    if (!entry) return { text: `there is no tool "${name}"`, isError: true };
    if (!isObject(input)) return { text: 'the arguments must be a JSON object', isError: true };
    try {
      const result = await entry.client.callTool({ name: entry.ownName, arguments: input }, this.limits());
      return { text: textOfResult(result), isError: result.isError === true };
    } catch (cause) {
      if (cause instanceof ProtocolError) return { text: cause.message, isError: true };
      throw failure(entry.server, `failed in a call of ${name}`, cause);
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      this.clients.map(async (client) => {
        const { transport } = client;
        if (transport instanceof StreamableHTTPClientTransport) {
          // A server that hangs must not hold up the run.
          const giveUp = setTimeout(() => void transport.close(), GRACE_MILLISECONDS);
          await transport.terminateSession().catch(() => {});
          clearTimeout(giveUp);
        }
        await client.close();
      }),
    );
  }

  private async connect(server: McpServerSettings): Promise<Entry[]> {
    const transport = this.transportTo(server);
    const client = new Client({ name: 'cowproxy', version: '1' });
    this.clients.push(client);
    try {
      await client.connect(transport, this.limits());
      const { tools } = await client.listTools(undefined, this.limits());
      this.instructions.push(client.getInstructions() ?? '');
      return tools.map(({ name, description = '', inputSchema }) => ({
        // MCP allows dots and slashes in a name, and the models' APIs do not.
        name: name.replace(/[^\w-]/g, '_'),
        ownName: name,
        description,
        parameters: inputSchema,
        server: server.name,
        client,
      }));
    } catch (cause) {
      throw failure(server.name, 'did not start', cause);
    }
  }

  private transportTo(server: McpServerSettings): Transport {
    const owner = `the MCP server "${server.name}"`;
    const fill = (text: string, keys?: Set<string>): string => fillVariables(text, this.surroundings.env, owner, keys);
    const fillEach = (entries: McpCommand['env'], keys?: Set<string>): Record<string, string> =>
      Object.fromEntries(Object.entries(entries).map(([name, value]) => [name, fill(value, keys)]));
    if ('command' in server) {
      const { command, args, env } = server;
      return this.surroundings.transportTo({ command, args: args.map((arg) => fill(arg)), env: fillEach(env) });
    }
    const url = requireHttpUrl(fill(server.url), owner);
    const headers = fillEach(server.headers, this.keys);
    return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  }

  /** The library's own time limit is a minute. The signal ends the trial, so this one is set to come after it. */
  private limits(): { signal: AbortSignal; timeout: number } {
    const { signal, deadline } = this.surroundings;
    return { signal, timeout: deadline - Date.now() + GRACE_MILLISECONDS };
  }
}

function textOfResult({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0) return structuredContent === undefined ? 'done' : JSON.stringify(structuredContent);
  return textOf(content.map((part) => (part.type === 'resource' ? { type: part.type, ...part.resource } : part)));
}

function failure(server: string, what: string, cause: unknown): CowproxyError {
  const message = `the MCP server "${server}" ${what}: ${(cause as Error).message}`;
  return new CowproxyError(
    'unavailable',
    message,
    "Check its command or URL. What it printed is in the trial's output.",
    { cause },
  );
}
