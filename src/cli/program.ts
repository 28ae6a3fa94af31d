import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addDemoCommand } from './demo/index.js';
import { addEvaluationCommands } from './evaluation/index.js';
import { addInitCommand } from './init/index.js';
import { addOverlayCommands } from './overlay.js';
import { addPromotionCommands } from './promotion/index.js';
import { addScoringCommands } from './scoring/index.js';
import { addStoreCommands } from './sessions/index.js';
import { addSidecarCommands } from './sidecar/index.js';

/** Commands import what is slow to load, such as the HTTP server and the statistics, only when they run. */
export function buildProgram(): Command {
  const { version, description } = createRequire(import.meta.url)('../../package.json');
  const program = new Command('cowproxy')
    .description(description)
    .version(version)
    .showHelpAfterError('Add --help to see what the command takes.');
  addDemoCommand(program);
  addInitCommand(program);
  addOverlayCommands(program);
  addSidecarCommands(program);
  addStoreCommands(program);
  addScoringCommands(program);
  addEvaluationCommands(program);
  addPromotionCommands(program);
  return program;
}
