#!/usr/bin/env node
import { Command } from 'commander';
import { explainDatabaseError } from '../store/index.js';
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
  const failure = explainDatabaseError(error);
  if (!failure) throw error;
  console.error(`cowproxy: ${failure.message}\n${failure.remedy}`);
  process.exitCode = 1;
}
