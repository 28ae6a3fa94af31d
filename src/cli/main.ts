#!/usr/bin/env node
import { Command } from 'commander';
import { CowproxyError } from '../errors.js';
import { addEvaluationCommands } from './evaluation/index.js';
import { addOverlayCommands } from './overlay/index.js';
import { addPromotionCommands } from './promotion/index.js';
import { addScoringCommands } from './scoring/index.js';

const program = new Command('cowproxy');
addOverlayCommands(program);
addScoringCommands(program);
addEvaluationCommands(program);
addPromotionCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CowproxyError)) throw error;
  console.error(`cowproxy: ${error.message}\n${error.remedy}`);
  process.exitCode = 1;
}
