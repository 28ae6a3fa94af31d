import { sync } from '../../src/overlay/install/sync.js';
import { withClient } from '../../src/postgres/index.js';

/** Builds the overlay of every table and routine, as if sessions had needed them all. */
export function buildEverything(url, earlier = undefined) {
  return withClient(url, (client) => sync(client, { patienceMilliseconds: 0, earlier, wanted: ({ keys }) => keys }));
}
