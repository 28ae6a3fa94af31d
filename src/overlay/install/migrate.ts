import { withClient } from '../../postgres/index.js';
import { inspect } from '../catalog/inspect.js';
import { withBuildLock } from './ddl.js';
import { addGuards, unguarded } from './guards.js';
import { DEFAULT_PATIENCE_MILLISECONDS } from './install.js';
import { requireInstalled } from './installation.js';
import { sync } from './sync.js';
import { dropUnits } from './uninstall.js';

const DEPENDS_ON_APP = `key IN (
  SELECT cow.unit_of(classid, objid) FROM pg_depend, pg_identify_object(refclassid, refobjid, 0) AS referenced
  WHERE deptype = 'n' AND objid >= 16384 AND referenced.schema !~ (SELECT own_schemas FROM cow.installation))`;

/** Does by hand what the event triggers do: takes all that could block a migration away, and builds it again after. */
export function aroundMigration<Result>(url: string, migration: () => Promise<Result>): Promise<Result> {
  const patienceMilliseconds = DEFAULT_PATIENCE_MILLISECONDS;
  return withClient(url, (client) =>
    withBuildLock(client, async () => {
      await requireInstalled(client);
      await dropUnits(client, DEPENDS_ON_APP, patienceMilliseconds);
      try {
        return await migration();
      } finally {
        await addGuards(client, unguarded((await inspect(client)).model), patienceMilliseconds);
        await sync(client, { patienceMilliseconds });
      }
    }),
  );
}
