import { readdirSync, readFileSync } from 'node:fs';

const ROOT = new URL('../../sql/', import.meta.url);

export function readSql(path: string): string {
  return readFileSync(new URL(path, ROOT), 'utf8');
}

/** The files of a folder, in the order of their numbered names. */
export function readSqlFolder(folder: string): string[] {
  return readdirSync(new URL(folder, ROOT))
    .sort()
    .map((name) => readSql(`${folder}/${name}`));
}
