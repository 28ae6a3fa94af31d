import type { Command } from 'commander';
import { jsonOption, type OutputOptions } from '../output.js';
import { type UpstreamOptions, upstreamOption } from '../upstream.js';

export type Flags = UpstreamOptions & OutputOptions;

/** A command that takes `--json` and `--upstream`. */
export function subcommand(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).addOption(jsonOption()).addOption(upstreamOption());
}
