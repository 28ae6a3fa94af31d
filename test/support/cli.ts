// These run the built command, so build first.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { clientsOf } from './sidecar.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Resolves with `{code, stdout, stderr}` whatever the exit code. A last argument that is an object holds `env` or `cwd`. */
export function cowproxy(...args) {
  const { env, cwd } = typeof args.at(-1) === 'object' ? args.pop() : {};
  return new Promise((resolve) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
    execFile(process.execPath, [MAIN, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** Starts `serve` or `worker` and waits until it is ready. `stop` resolves with the exit code. */
export async function spawnServer(...args) {
  const child = spawn(process.execPath, [MAIN, ...args], { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close').then(([code]) => code);
  const log = [];
  const ready = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on('line', (line) => {
      log.push(line);
      if (line.endsWith('"msg":"ready"}')) resolve(JSON.parse(line));
    });
    exited.then(() => reject(new Error(`cowproxy ${args[0]} exited:\n${log.join('\n')}`)));
  });
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return exited;
  };
  return { child, ready, log, stop };
}

export async function spawnServe(upstream, ...flags) {
  const addresses = ['--listen', '127.0.0.1:0', '--http', '127.0.0.1:0'];
  const server = await spawnServer('serve', '--upstream', upstream, ...addresses, ...flags);
  return { ...server, ...clientsOf(upstream, server.ready.listen.port, server.ready.http) };
}
