// Runs an agent of either form, and tells how it ended.

import { writeSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { BuiltInAgent, McpCommand } from '../../agents/built-in/settings.js';
import { keyOf, PROVIDER_NAMES, PROVIDERS, type Provider } from '../../agents/model.js';
import type { Observer } from '../../agents/observer.js';
import { inheritedVariables, type Variables } from '../../launch/variables.js';
import type { Attempt } from '../results/run-directory.js';
import type { Agent } from '../suite/agents.js';
import type { AgentOutput } from './agent-output.js';
import { runLabelling } from './label-server.js';
import type { Exit, ShellOptions } from './shell.js';

/** EX_TEMPFAIL, by which an agent blames its surroundings, and the shell's statuses for a command that cannot run. */
const BROKEN_STATUSES = [75, 126, 127];

export type Ending = Pick<Attempt, 'ending' | 'problem'>;

/** So that a missing key stops a run before anything has been started or paid for. */
export function requireKeys(agents: readonly Agent[]): void {
  for (const agent of agents) if ('builtIn' in agent) keyOf(agent.builtIn.model, { ...process.env, ...agent.env });
}

export async function runAgent(
  agent: Agent,
  given: ShellOptions,
  observer: Observer,
  output: AgentOutput,
): Promise<Ending> {
  const { overspent } = observer;
  const shell = { ...given, signal: AbortSignal.any([given.signal, overspent]) };
  let exit: Exit;
  try {
    exit = await ('command' in agent
      ? runCommand(agent, shell, observer, output)
      : runModel(agent.builtIn, shell, observer, output));
  } catch (error) {
    if (given.signal.aborted || !overspent.aborted) throw error;
    return { ending: 'timed-out', problem: `the agent ${overspent.reason}` };
  } finally {
    output.flush();
    await observer.close();
  }
  return endingOf(exit, observer);
}

async function runCommand(
  { command, relay }: Extract<Agent, { command: string }>,
  shell: ShellOptions,
  observer: Observer,
  { answer, log }: AgentOutput,
): Promise<Exit> {
  const own = environmentOf(shell);
  const env = { ...shell.env, ...(relay && (await observer.redirect(own, await leftToDotenv(shell, own, log)))) };
  return runLabelling(command, { ...shell, env, output: [answer, log] }, (label) =>
    observer.operations.beginOwn(label),
  );
}

/**
 * The providers whose base URL only a .env file has. Its loaders leave a variable that is set already, so a relay would
 * take the agent's requests from that server to the vendor.
 */
async function leftToDotenv({ directory }: ShellOptions, env: Variables, log: number): Promise<Provider[]> {
  const dotenv = await readFile(join(directory, '.env'), 'utf8').catch(() => '');
  return PROVIDER_NAMES.filter((provider) => {
    const name = PROVIDERS[provider].urlVariables.find(
      (each) => !env[each] && new RegExp(`^\\s*(export\\s+)?${each}\\s*=`, 'm').test(dotenv),
    );
    if (name)
      writeSync(log, `cowproxy: ${name} is left to .env, so its requests are not seen. Put it in the agent's env.\n`);
    return name !== undefined;
  });
}

async function runModel(
  agent: BuiltInAgent,
  shell: ShellOptions,
  observer: Observer,
  { answer, log }: AgentOutput,
): Promise<Exit> {
  const { runBuiltIn } = await import('../../agents/built-in/loop.js');
  const { McpProcess } = await import('./mcp-process.js');
  const { directory, input, timeout } = shell;
  const timeUp = AbortSignal.timeout(Math.ceil(timeout * 1000));
  const signal = AbortSignal.any([shell.signal, timeUp]);
  const env = environmentOf(shell);
  const transportTo = (server: McpCommand) =>
    new McpProcess({ ...server, directory, env: { ...env, ...server.env }, log });
  const surroundings = { env, log, transportTo, deadline: Date.now() + timeout * 1000, signal };
  try {
    const conclusion = await runBuiltIn(agent, input, observer, surroundings);
    signal.throwIfAborted();
    if ('failure' in conclusion) return { status: 1, timedOut: false, description: conclusion.failure };
    writeSync(answer, `${conclusion.answer}\n`);
    return { status: 0, timedOut: false, description: 'finished' };
  } catch (error) {
    shell.signal.throwIfAborted();
    if (!timeUp.aborted) throw error;
    return { status: null, timedOut: true, description: `did not finish within ${timeout} s` };
  }
}

function environmentOf(shell: ShellOptions): Variables {
  return { ...inheritedVariables(shell), ...shell.env };
}

function endingOf({ status, timedOut, description }: Exit, { conversation: { lastError } }: Observer): Ending {
  if (status === 0) return { ending: 'finished', problem: null };
  const problem = `the agent ${description}${lastError ? ` after its model failed (${lastError.message})` : ''}`;
  if (lastError?.isOutage || (status !== null && BROKEN_STATUSES.includes(status)))
    return { ending: 'broken', problem };
  return { ending: timedOut ? 'timed-out' : 'crashed', problem };
}
