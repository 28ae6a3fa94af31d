import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const BOOT_SECONDS = 180;

/** Runs a program to its end and returns what it printed. */
export async function output(program, args, options) {
  const { stdout } = await promisify(execFile)(program, args, { maxBuffer: 2 ** 26, ...options });
  return stdout.trim();
}

/** Starts a server that writes to the file `log`, and waits until `readyUrl` answers. */
export async function startServer(program, args, { log, readyUrl, ...options }) {
  const file = fs.openSync(log, 'a');
  const child = spawn(program, args, { ...options, stdio: ['ignore', file, file] });
  fs.closeSync(file);
  const exited = once(child, 'exit');
  const running = () => child.exitCode === null && child.signalCode === null;
  const stop = async () => {
    child.kill();
    await exited;
  };
  const deadline = Date.now() + BOOT_SECONDS * 1000;
  while (running() && Date.now() < deadline) {
    const reply = await fetch(readyUrl).catch(() => undefined);
    if (reply?.ok) return { stop };
    await sleep(250);
  }
  await stop();
  throw new Error(`${program} did not come up. Its log ends:\n${fs.readFileSync(log, 'utf8').slice(-3000)}`);
}
