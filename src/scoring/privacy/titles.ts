import type { Title } from '../../recording/title.js';
import { anyFits } from '../rows/patterns.js';
import type { Secrets } from './secrets.js';

/** Leaves out the titles that hold a secret, that a secret leads to, or whose column the rules conceal or ignore. */
export function concealTitles(titles: readonly Title[] | undefined, secrets: Secrets): Title[] | undefined {
  const { secret, ignore = {} } = secrets.rules;
  return titles?.filter(({ table, column, value, title, source }) => {
    const columns = [source, [...(table.includes('.') ? table.split('.') : ['public', table]), column]];
    const isRuledOut = (path: readonly string[]): boolean =>
      anyFits(secret, path) || anyFits(ignore.columns, path) || anyFits(ignore.tables, path.slice(0, -1));
    return (
      !columns.some(isRuledOut) &&
      [value, title].every((text) => !secrets.has(text) && secrets.concealText(text) === text)
    );
  });
}
