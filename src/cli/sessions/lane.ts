import type { Command } from 'commander';
import { listLanes } from '../../store/index.js';
import { moveLane } from '../../store/lane-locks.js';
import { print } from '../output.js';
import { withDatabase } from '../upstream.js';
import { type Flags, subcommand } from './command.js';
import { lanesText } from './text.js';

export function addLaneCommands(lane: Command): void {
  subcommand(lane, 'list', 'list lanes').action(async (flags: Flags) =>
    print(flags, await withDatabase(flags, listLanes), lanesText),
  );

  subcommand(lane, 'set <lane> <session>', 'point a lane at a session, creating either if needed')
    .option('--operation <label>', 'group what follows into one operation with this label')
    .action(async (name: string, session: string, flags: Flags & { operation?: string }) => {
      const moved = await withDatabase(flags, (db) => moveLane(db, name, { session, operation: flags.operation }));
      print(flags, moved, () => lanesText([moved]));
    });
}
