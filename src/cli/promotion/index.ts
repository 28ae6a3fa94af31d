import type { Command } from 'commander';
import { CowproxyError } from '../../errors.js';
import { promote } from '../../promote/index.js';
import { counted } from '../../scoring/wording.js';
import { jsonOption, type OutputOptions, print } from '../output.js';
import { type UpstreamOptions, upstreamOption, withDatabase } from '../upstream.js';
import { operationsOption } from './operations.js';
import { promotionText } from './plan-text.js';

interface PromoteFlags extends UpstreamOptions, OutputOptions {
  readonly operations?: string[];
  readonly yes?: boolean;
  readonly expect?: string;
}

export function addPromotionCommands(program: Command): void {
  program
    .command('promote')
    .description("show the plan for moving a session's writes into production, and with --yes apply it")
    .argument('<session>')
    .addOption(operationsOption('promote only these'))
    .option('--yes', 'change production')
    .option('--expect <fingerprint>', 'refuse unless the changes are those of the plan with this fingerprint')
    .addOption(jsonOption())
    .addOption(upstreamOption())
    .action(async (session: string, flags: PromoteFlags) => {
      const { operations, yes: apply, expect } = flags;
      const promotion = await withDatabase(flags, (db) => promote(db, session, { operations, apply, expect }));
      print(flags, promotion, promotionText);
      if (promotion.conflicts.length === 0) return;
      throw new CowproxyError(
        'conflict',
        `session "${session}" has ${counted(promotion.conflicts.length, 'conflict')} with production, and nothing was changed`,
        'Leave out the operations that wrote these rows, or undo them with "session discard --operations" and do them again.',
      );
    });
}
