import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { Closable } from '../sidecar/index.js';
import type { Tools } from './agents.js';

const TRACKER = new URL('../../examples/tracker/', import.meta.url);

export function trackerSchema(): Promise<string> {
  return readFile(new URL('schema.sql', TRACKER), 'utf8');
}

/** Runs the example app as a process of its own. */
export async function startTracker(databaseUrl: string): Promise<Closable & { url: string }> {
  const child = spawn(process.execPath, [fileURLToPath(new URL('app.mjs', TRACKER))], {
    env: { ...process.env, DATABASE_URL: databaseUrl, HOST: '127.0.0.1', PORT: '0' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  process.once('exit', () => child.kill());
  const close = async (): Promise<void> => {
    child.kill();
    await exited;
  };
  for await (const line of createInterface(child.stdout)) return { url: line.replace('listening at ', ''), close };
  throw new Error('the example tracker exited before it listened');
}

/** `label` is told of each call before it is made. */
export function trackerTools(url: string, label: (call: string) => Promise<unknown>): Tools {
  async function call<T>(name: string, method: string, path: string, body?: object): Promise<T> {
    await label(name);
    const response = await fetch(url + path, { method, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`the example tracker answered ${name} with ${await response.text()}`);
    return (await response.json()) as T;
  }
  return {
    searchIssues: (filters) => call('search_issues', 'GET', `/issues?${new URLSearchParams(filters)}`),
    updateIssue: (id, fields) => call(`update_issue ${id}`, 'PATCH', `/issues/${id}`, fields),
    updateIssues: (ids, fields) => call(`update_issues ${ids.join(' ')}`, 'PATCH', '/issues', { ids, ...fields }),
    addComment: (id, body) => call(`add_comment ${id}`, 'POST', `/issues/${id}/comments`, { body }),
  };
}
