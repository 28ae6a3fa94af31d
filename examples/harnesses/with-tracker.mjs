// Runs a command while the example tracker is up on four lanes, behind a sidecar and a throwaway database:
//   node with-tracker.mjs pytest -n 4

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startTrackers } from './trackers.mjs';

const [command, ...args] = process.argv.slice(2);
if (!command) {
  console.error('Give the command to run, such as: node with-tracker.mjs pytest -n 4');
  process.exit(1);
}

const { env, close } = await startTrackers();
// Ctrl-C reaches the command too, whose end is then the time to tidy up.
process.on('SIGINT', () => {});
try {
  const [status] = await once(spawn(command, args, { env: { ...process.env, ...env }, stdio: 'inherit' }), 'exit');
  process.exitCode = status ?? 1;
} finally {
  await close();
}
