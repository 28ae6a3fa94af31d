// An app that is not on its lane does the work in production, or in another trial's session. So no work starts on trust.

import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CowproxyError } from '../../errors.js';
import type { Database } from '../../postgres/index.js';
import { confirmActivity, isLaneConnected } from '../../store/index.js';
import { countStatements, PROBE_ROUNDS, type StatementCounts, showsProbe } from '../../store/probes.js';
import type { SuiteLane } from '../suite/app.js';
import type { Suite } from '../suite/suite.js';
import { runShell } from './shell.js';

const STANDARD_ERROR = 2;

export interface Probing {
  readonly db: Database;
  readonly suite: Suite;
  readonly signal: AbortSignal;
  /** An empty session for each lane, at which the lane points. */
  readonly sessions: ReadonlyMap<SuiteLane, string>;
}

export async function requireEvidence(probing: Probing): Promise<void> {
  const { db, suite } = probing;
  const unprobed = suite.lanes.filter(({ probe }) => probe === undefined);
  for (const { name, isOneOfSeveral } of unprobed) {
    if (isOneOfSeveral) {
      throw new CowproxyError(
        'invalid',
        `the suite has several lanes, and lane "${name}" has no probe to show which instance of the app is on it`,
        'Add a command that reads through the app, such as: probe: curl -sf "$APP_URL/issues". It runs with each lane\'s env.',
      );
    }
    if (await isLaneConnected(db, name)) continue;
    throw new CowproxyError(
      'unavailable',
      `no connection is open on lane "${name}", so the app may be writing to production`,
      "Point the app's DATABASE_URL at the proxy. If it connects only on demand, give the suite a probe: a command that reads through the app.",
    );
  }
  for (const lane of suite.lanes) {
    for (let round = 0; lane.probe !== undefined && round < PROBE_ROUNDS; round++)
      await probe(probing, lane, lane.probe);
  }
}

async function probe(probing: Probing, lane: SuiteLane, command: string): Promise<void> {
  const { suite, signal } = probing;
  const before = await countByLane(probing);
  const started = performance.now();
  const { status, description } = await runShell(command, {
    directory: dirname(suite.path),
    env: { ...lane.env, COW_LANE: lane.name },
    input: '',
    output: ['ignore', STANDARD_ERROR],
    timeout: suite.timeout,
    signal,
    keepChildren: false,
  });
  if (status !== 0) {
    throw new CowproxyError(
      'unavailable',
      `the probe of lane "${lane.name}" ${description}`,
      'Check that the app is running.',
    );
  }
  const after = await countByLane(probing);
  // What the app runs by itself shows at least as often in a pause of twice the length.
  await sleep(2 * (performance.now() - started), undefined, { signal });
  const later = await countByLane(probing);

  const reached = suite.lanes.filter((each) => showsProbe(before(each), after(each), later(each)));
  if (reached.includes(lane)) return;
  const [other] = reached;
  throw new CowproxyError(
    'unavailable',
    other
      ? `the probe of lane "${lane.name}" showed up on lane "${other.name}"`
      : `the probe of lane "${lane.name}" did not show up on that lane, so the app may be writing to production`,
    other
      ? "Check that each lane's env leads to the instance that is connected to that lane."
      : `Point the app's DATABASE_URL at the proxy and lane, and have the probe read something that the app neither caches nor polls.`,
  );
}

async function countByLane({ db, sessions }: Probing): Promise<(lane: SuiteLane) => StatementCounts> {
  await confirmActivity(db);
  const counts = new Map<SuiteLane, StatementCounts>();
  for (const [lane, session] of sessions) counts.set(lane, await countStatements(db, session));
  return (lane) => counts.get(lane) ?? new Map();
}
