import { readdirSync, readFileSync } from 'node:fs';
import pg from 'pg';
import type { Shape } from '../scoring/recording.js';

// Stands in for src/overlay until that lands.
export async function requireInstalled(_db: pg.Pool): Promise<void> {}
export async function replaySession(_client: pg.ClientBase, _sessionId: string): Promise<void> {}
export async function clearSession(_client: pg.ClientBase, _sessionId: string): Promise<void> {}
export async function lockSession(_client: pg.ClientBase, _sessionId: string): Promise<void> {}
export async function currentShapes(_client: pg.ClientBase): Promise<{ id: number; shape: Shape }[]> {
  return [];
}
export const OverlayWatcher = {
  start: async (_url: string, _logger: unknown) => ({
    catalog: {} as never,
    rebuilding: undefined,
    refresh: async () => {},
    close: async () => {},
  }),
};
export async function install(url: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query('CREATE SCHEMA cow');
  const directory = new URL('../../sql/migrations/', import.meta.url);
  for (const file of readdirSync(directory)) await client.query(readFileSync(new URL(file, directory), 'utf8'));
  await client.end();
}
