// An app that is not on its lane does the work in production, or in another case's session. So no lease starts on trust.

import { setTimeout as sleep } from 'node:timers/promises';
import { CowproxyError } from '../../errors.js';
import type { Database } from '../../postgres/index.js';
import { confirmActivity, isLaneConnected } from '../../store/index.js';
import { countStatements, PROBE_ROUNDS, showsProbe } from '../../store/probes.js';

export async function requireConnection(db: Database, lane: string): Promise<void> {
  if (await isLaneConnected(db, lane)) return;
  throw new CowproxyError(
    'unavailable',
    `no connection is open on lane "${lane}", so the app may be writing to production`,
    "Point the app's DATABASE_URL at the proxy and lane. If it connects only on demand, give the harness a probe, such as COW_PROBE=/issues.",
  );
}

/** The lane points at `session`, and `probe` has the lease's holder read through the app. */
export async function requireProbeOnLane(
  db: Database,
  { lane, session }: { readonly lane: string; readonly session: string },
  probe: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const count = () => confirmActivity(db).then(() => countStatements(db, session));
  let before = await count();
  for (let round = 0; round < PROBE_ROUNDS; round++) {
    const started = performance.now();
    await probe();
    const after = await count();
    await sleep(2 * (performance.now() - started), undefined, { signal });
    const later = await count();
    if (!showsProbe(before, after, later)) {
      throw new CowproxyError(
        'unavailable',
        `the probe of lane "${lane}" did not show up on that lane, so the app may be writing to production or to another lane`,
        "Point the DATABASE_URL of this lane's instance at the proxy and lane, and have the probe read something that the app neither caches nor polls.",
      );
    }
    before = later;
  }
}
