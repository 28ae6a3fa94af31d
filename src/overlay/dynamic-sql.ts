import type { Catalog } from '../rewrite/catalog.js';
import { CONFINED_FUNCTIONS, REFUSED_FUNCTIONS } from '../rewrite/function-call.js';

/** Commands and settings that the rewriter would have changed or refused, and that no trigger guards. */
const UNSAFE_WORDS =
  'cow|cow_overlay|cow_jobs|cow_twins_[0-9]+|alter|grant|revoke|reassign|notify|listen|refresh|copy|load|checkpoint|reindex|cluster|u(?=&)|session_replication_role';

/** A regular expression for cow.checked_sql(), whose first group is what dynamic SQL must not mention. */
export function unsafeDynamicSql({ schemas }: Catalog): string {
  const names = [...schemas.values()].flatMap(({ relations, routines }) => [
    ...[...relations.values()].filter(({ kind }) => kind !== 'shared').map(({ name }) => name),
    ...[...routines].filter(([, { kind }]) => kind !== 'shared').map(([name]) => name),
  ]);
  const escaped = [...new Set(names)]
    .sort()
    .map((name) => name.replaceAll('"', '""').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const alternatives = [UNSAFE_WORDS, CONFINED_FUNCTIONS, ...REFUSED_FUNCTIONS.map(([pattern]) => pattern), ...escaped];
  return `(?:^|\\W)(${alternatives.join('|')})(?:\\W|$)`;
}
