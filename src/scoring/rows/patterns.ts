import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';

const MATCHERS = new LRUCache<string, (name: string) => boolean>({
  max: 1000,
  memoMethod: (part) => picomatch(part || '.', { bash: true, dot: true, nonegate: true }),
});

/** Whether a pattern of the rules fits a name such as [schema, table, column]. It may leave out the schema. */
export function fits(pattern: string, name: readonly string[]): boolean {
  const parts = pattern.split('.');
  if (parts.length > name.length) return false;
  return name.slice(-parts.length).every((part, n) => MATCHERS.memo(parts[n] ?? '')(part));
}

export function anyFits(patterns: readonly string[] | undefined, name: readonly string[]): boolean {
  return patterns?.some((pattern) => fits(pattern, name)) ?? false;
}

export function lastFitting<Entry>(entries: Record<string, Entry> = {}, name: readonly string[]): Entry | undefined {
  return Object.entries(entries).findLast(([pattern]) => fits(pattern, name))?.[1];
}

export function hasWildcard(pattern: string): boolean {
  return picomatch.scan(pattern).isGlob;
}

/** The pattern that fits this name. A dot inside a part would split it, so a wildcard stands there. */
export function patternFor(name: readonly string[]): string {
  return name.map((part) => part.replace(/[.*?[\]{}()\\|"]/g, '?')).join('.');
}

/** The pattern by which a rule names a table, or one of its columns. */
export function columnPattern(
  { path: [schema, table] }: { readonly path: readonly [string, string] },
  column?: { readonly name: string },
): string {
  return patternFor([...(schema === 'public' ? [] : [schema]), table, ...(column ? [column.name] : [])]);
}
