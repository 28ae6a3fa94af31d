import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CowproxyError } from '../errors.js';
import { assemble, type Closable } from '../sidecar/teardown.js';
import { isListening, releasePort, reservePort } from './ports.js';
import { Program } from './program.js';
import { type Variables, withOwnVariables } from './variables.js';

const HOST = '127.0.0.1';
const POLL_MILLISECONDS = 50;

export interface App {
  /** The app's server, and then what it needs beside it, such as a cache and a job worker. */
  readonly commands: readonly [string, ...string[]];
  /** A path that answers once the app is up. */
  readonly ready?: string | undefined;
  readonly directory: string;
  readonly env: Variables;
  /** Seconds to come up. */
  readonly timeout: number;
}

export interface Instance extends Closable {
  readonly url: string;
  /** APP_URL, and the port of each command. */
  readonly addresses: Variables;
  /** For a command that works beside the instance, such as one that empties its cache. */
  readonly env: Variables;
  /** When the request began that showed the app to be up, by `performance.now()`. */
  readonly askedAt: number;
  /** Aborts if one of its commands ends. */
  readonly died: AbortSignal;
  /** Once it is not running: how that came about, to complete "The app ...", and the end of its log. */
  postMortem(): Promise<PostMortem | undefined>;
}

export interface PostMortem {
  readonly ending: string;
  readonly log: string;
}

/** Starts the app's commands, and waits until it answers. `database` leads the server there, and `others` the rest. */
export function startInstance(
  app: App,
  database: Variables,
  signal: AbortSignal,
  others = database,
): Promise<Instance> {
  return assemble(async (defer) => {
    const ports = await Promise.all(app.commands.map(reservePort));
    defer(async () => ports.forEach(releasePort));
    const scratch = await mkdtemp(join(tmpdir(), 'cowproxy-app-'));
    defer(() => rm(scratch, { recursive: true, force: true, maxRetries: 3 }));
    const [port] = ports as [number];
    const url = `http://${HOST}:${port}`;
    const addresses = {
      APP_URL: url,
      ...Object.fromEntries(ports.map((each, index) => [`PORT_${index + 1}`, String(each)])),
    };
    const shared = { ...addresses, INSTANCE_DIR: scratch };

    const death = new AbortController();
    let fallen: { program: Program; ending: string } | undefined;
    const run = (index: number): Program => {
      // Rails refuses to start while the PIDFILE of another instance exists.
      const own = { HOST, PORT: String(ports[index]), PIDFILE: join(scratch, `${index + 1}.pid`) };
      const env = withOwnVariables({ ...(index === 0 ? database : others), ...shared, ...own }, app.env);
      const program = new Program(app.commands[index] as string, { directory: app.directory, env });
      defer(() => program.stop());
      void program.ended.then((ending) => {
        fallen ??= { program, ending: index === 0 ? ending : `lost its command ${index + 1}, which ${ending}` };
        death.abort();
      });
      return program;
    };
    const examine = async (): Promise<PostMortem | undefined> => {
      // Its last words may still be in the pipe.
      await fallen?.program.stop();
      return fallen && { ending: fallen.ending, log: fallen.program.log };
    };

    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), app.timeout * 1000);
    defer(async () => clearTimeout(timer));
    const waiting = AbortSignal.any([signal, death.signal, patience.signal]);
    const until = async (program: Program, fault: () => Promise<string | undefined>): Promise<void> => {
      let last = 'it did not answer';
      while (!waiting.aborted) {
        const found = await fault();
        if (found === undefined) return;
        if (!waiting.aborted) last = found;
        await sleep(POLL_MILLISECONDS);
      }
      signal.throwIfAborted();
      const dead = await examine();
      if (dead) {
        const ofList = app.commands.length > 1 ? ' A list holds whole commands, and not the words of one.' : '';
        const remedy = `Correct app.command. Each command must keep running, in the foreground.${ofList}`;
        throw new CowproxyError('unavailable', `the app did not come up: it ${dead.ending}. ${dead.log}`, remedy);
      }
      const message = `the app did not come up within ${app.timeout} s: ${last}. ${program.log}`;
      const remedy = `Have it listen on ${HOST} at $PORT, check app.ready, or raise app.timeout.`;
      throw new CowproxyError('unavailable', message, remedy);
    };

    // A cache comes first, since the server and the job worker may connect to it as they boot.
    const indexes = [...app.commands.keys()];
    const services = indexes.filter((index) => index > 0 && usesOwnPort(app.commands[index] as string, index));
    for (const index of services) {
      const fault = `nothing listens on the port of command ${index + 1}`;
      await until(run(index), async () => ((await isListening(ports[index] as number)) ? undefined : fault));
    }
    const [server] = indexes.filter((index) => !services.includes(index)).map(run) as [Program];
    let askedAt = 0;
    await until(server, () => {
      askedAt = performance.now();
      return whyUnready(url, app.ready, waiting);
    });

    return {
      url,
      addresses,
      env: withOwnVariables({ ...others, ...shared }, app.env),
      askedAt,
      died: death.signal,
      // A file watcher outlives the server that it runs.
      postMortem: async () =>
        (await isListening(port)) ? examine() : ((await examine()) ?? { ending: 'stopped listening', log: server.log }),
    };
  });
}

const usesOwnPort = (command: string, index: number): boolean =>
  new RegExp(`\\$\\{?PORT(_${index + 1})?\\b`).test(command);

/** With no path to go by, any answer will do that is not the server's own error. */
async function whyUnready(url: string, path: string | undefined, signal: AbortSignal): Promise<string | undefined> {
  const status = await statusOf(url + (path ?? '/'), signal);
  if (status === undefined) return `nothing answers at ${url}`;
  return status < (path === undefined ? 500 : 400) ? undefined : `${path ?? '/'} answers with status ${status}`;
}

export async function statusOf(url: string, signal: AbortSignal): Promise<number | undefined> {
  try {
    // A signal of its own, since fetch leaves a listener on the one that it is given.
    const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.any([signal]) });
    await response.body?.cancel();
    return response.status;
  } catch {
    return undefined;
  }
}
