import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CowproxyError } from '../../errors.js';
import type { Door, Gateway } from '../../launch/gateway.js';
import { type App, type Instance, startInstance, statusOf } from '../../launch/instance.js';
import { assemble, type Closable } from '../../sidecar/teardown.js';
import { removeLane } from '../../store/remove-lane.js';
import type { SeatingContext } from './seat.js';
import { awaitSettled } from './settle.js';
import { runShell, type ShellOptions } from './shell.js';

const STANDARD_ERROR = 2;
/** An app may listen first and connect afterwards. */
const CONNECT_MILLISECONDS = 5000;

export interface Booted extends Closable {
  readonly instance: Instance;
  /** Also the name of the session in which it booted. */
  readonly lane: string;
}

/** An instance on a new lane, in a fork of `source`. It has shown that it is on that lane, and has settled. */
export function boot(
  { db, suite, signal, sessions }: SeatingContext,
  { app, gateway, lane, source }: { app: App; gateway: Gateway; lane: string; source: string | undefined },
): Promise<Booted> {
  return assemble(async (defer) => {
    signal.throwIfAborted();
    defer(() => sessions.discard(lane));
    defer(() => removeLane(db, lane));
    await sessions.enter(lane, lane, source);
    // The server has a door to itself, so that a job worker's connection cannot vouch for it.
    const [front, side] = [await gateway.open(lane), await gateway.open(lane)];
    defer(async () => [front, side].map((door) => door.close()));
    const instance = await startInstance(app, front.env, signal, side.env);
    defer(instance.close);

    const shell: ShellOptions = {
      directory: dirname(suite.path),
      env: { ...instance.env, COW_LANE: lane },
      hidesDatabase: true,
      input: '',
      output: ['ignore', STANDARD_ERROR],
      timeout: app.timeout,
      signal,
      keepChildren: false,
    };
    await requireConnected(instance, front, suite.lanes[0]?.probe, shell);
    await awaitSettled(db, lane, suite.settle, shell);
    return { instance, lane };
  });
}

/** A connection that had closed before the app answered proves nothing: it may have been a migration's. */
async function requireConnected(
  { url, askedAt }: Instance,
  door: Door,
  probe: string | undefined,
  shell: ShellOptions,
): Promise<void> {
  const { signal } = shell;
  if (door.wasUsedSince(askedAt)) return;
  if (probe !== undefined) {
    const { status, description } = await runShell(probe, shell);
    if (status !== 0) throw new CowproxyError('unavailable', `the probe ${description}`, 'Its output says why.');
  }
  // A health check often reads nothing, and a front page seldom does.
  void statusOf(url, signal);
  const deadline = performance.now() + CONNECT_MILLISECONDS;
  while (!door.wasUsedSince(askedAt)) {
    if (performance.now() > deadline) {
      throw new CowproxyError(
        'unavailable',
        'the app is up but has no connection through the proxy, so it may be writing to production',
        'Have it take its database from DATABASE_URL or the PG* variables, or pass those on in app.env. ' +
          'If it connects only on demand, set app.ready to a path that reads the database.',
      );
    }
    await sleep(50, undefined, { signal });
  }
}
