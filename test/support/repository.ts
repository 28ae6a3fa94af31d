import { execFile } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd })).stdout;

/** A repository of the files as they are now, committed or not, with nothing installed or built. */
export async function copyRepository(repository) {
  const files = (await run('.', 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  for (const file of files.filter(existsSync)) cpSync(file, join(repository, file));
  await run(repository, 'git', 'init');
  await run(repository, 'git', 'add', '.');
  await run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.test', 'commit', '-m', 'Test');
}
