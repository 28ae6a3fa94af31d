import type pg from 'pg';
import type { Shape } from '../scoring/recording.js';

// Stands in for src/overlay until that lands.
export async function requireInstalled(_db: pg.Pool): Promise<void> {}
export async function replaySession(_client: pg.ClientBase, _sessionId: string): Promise<void> {}
export async function clearSession(_client: pg.ClientBase, _sessionId: string): Promise<void> {}
export async function lockSession(_client: pg.ClientBase, _sessionId: string): Promise<void> {}
export async function currentShapes(_client: pg.ClientBase): Promise<{ id: number; shape: Shape }[]> {
  return [];
}
