import type pg from 'pg';
import { OWN_SCHEMAS } from '../../contract/names.js';
import { CowproxyError } from '../../errors.js';

const OLDEST_SERVER = 15;
/** pg_dump locks each sequence's counter too, and for a table that sessions use, its changes table, stage and some views. */
const LOCKS_PER_OVERLAY = 4;
/** For how many tables' overlays there must be room. */
const OVERLAYS = 50;

/** The reasons why cowproxy cannot be installed in a database. */
export async function obstaclesToInstall(client: pg.ClientBase): Promise<CowproxyError[]> {
  const { rows } = await client.query(
    `SELECT current_setting('server_version_num')::integer / 10000 AS version, pg_is_in_recovery() AS "isStandby",
       has_database_privilege(current_database(), 'CREATE') AS "mayCreate",
       (SELECT min(pubname) FROM pg_publication WHERE puballtables) AS publication,
       (SELECT min(nspname) FROM pg_namespace WHERE nspname ~ $1 AND NOT EXISTS (
          SELECT FROM pg_class JOIN pg_namespace cow ON cow.oid = relnamespace WHERE cow.nspname = 'cow' AND relname = 'installation')
       ) AS "takenSchema",
       current_setting('max_connections')::int + current_setting('max_prepared_transactions')::int AS "lockHolders",
       current_setting('max_locks_per_transaction')::int AS "locksEach",
       count(*)::int AS "locksBefore",
       (count(*) + count(*) FILTER (WHERE relkind = 'S') + ${LOCKS_PER_OVERLAY} * least(count(*), ${OVERLAYS}))::int AS "locksAfter"
     FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
     WHERE relkind IN ('r', 'p', 'S') AND nspname !~ '^(pg_|information_schema$)' AND nspname !~ $1`,
    [OWN_SCHEMAS],
  );
  const { version, isStandby, mayCreate, publication, takenSchema } = rows[0];
  const { lockHolders, locksEach, locksBefore, locksAfter } = rows[0];
  const obstacles: [applies: unknown, message: string, remedy: string][] = [
    [
      version < OLDEST_SERVER,
      `PostgreSQL ${version} is too old`,
      `cowproxy needs PostgreSQL ${OLDEST_SERVER} or later.`,
    ],
    [isStandby, 'this server is a standby', 'Sessions are stored in the database, so point --upstream at the primary.'],
    [!mayCreate, 'this role may not create schemas', "Grant it CREATE on the database, or use the database's owner."],
    [
      publication,
      `publication "${publication}" is FOR ALL TABLES, so its subscribers would stop at cowproxy's first row`,
      'Replace it with a publication FOR TABLES IN SCHEMA.',
    ],
    [
      locksAfter > lockHolders * locksEach && locksBefore <= lockHolders * locksEach,
      `with the overlay, pg_dump would need about ${locksAfter} locks, and the server has room for ${lockHolders * locksEach}`,
      `Set max_locks_per_transaction to ${Math.ceil(locksAfter / lockHolders / 32) * 32} or more, and restart the server.`,
    ],
    [takenSchema, `schema "${takenSchema}" exists and is not cowproxy's`, 'Rename it.'],
  ];
  return obstacles
    .filter(([applies]) => applies)
    .map(([, message, remedy]) => new CowproxyError('invalid', message, remedy));
}
