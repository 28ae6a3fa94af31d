import { readFile } from 'node:fs/promises';

export function staticSql(name: string): Promise<string> {
  return readFile(new URL(`../../sql/promote/${name}.sql`, import.meta.url), 'utf8');
}
