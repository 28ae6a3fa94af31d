import type { Command } from 'commander';
import { addCompareCommand } from './compare.js';
import { addEvalCommands } from './eval.js';
import { addRecordCommand } from './record.js';
import { addViewCommand } from './view.js';

export function addEvaluationCommands(program: Command): void {
  addRecordCommand(program);
  addEvalCommands(program);
  addCompareCommand(program);
  addViewCommand(program);
}
