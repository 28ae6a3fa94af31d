import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const COWPROXY = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Shows a command of this checkout's cowproxy, and runs it. If it fails, so does the example. */
export function cowproxy(line, variables = {}) {
  console.log('\n$', ...Object.entries(variables).map((entry) => entry.join('=')), 'cowproxy', line);
  const options = { env: { ...process.env, ...variables }, stdio: 'inherit' };
  const { status } = spawnSync(process.execPath, [COWPROXY, ...line.split(' ')], options);
  if (status !== 0) process.exit(status ?? 1);
}

export function report(holds, claim) {
  console.log(`${holds ? 'ok  ' : 'FAIL'} ${claim}`);
  if (!holds) process.exitCode = 1;
}
