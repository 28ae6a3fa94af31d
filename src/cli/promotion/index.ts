import type { Command } from 'commander';

export function addPromotionCommands(_program: Command): void {}
