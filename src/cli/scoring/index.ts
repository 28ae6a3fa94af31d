import type { Command } from 'commander';

export function addScoringCommands(_program: Command): void {}
