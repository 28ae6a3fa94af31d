import type { Command } from 'commander';
import { addLaneCommands } from './lane.js';
import { addSessionCommands } from './session.js';

export function addStoreCommands(program: Command): void {
  addSessionCommands(program.command('session').description('manage copy-on-write sessions'));
  addLaneCommands(program.command('lane').description('manage lanes, which move an app from session to session'));
}
