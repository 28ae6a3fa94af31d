import type { Command } from 'commander';

export function addOverlayCommands(_program: Command): void {}
