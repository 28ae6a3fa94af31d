import { Command } from 'commander';
import type { StageOptions } from '../../eval/run/stage.js';
import type { Suite } from '../../eval/suite/suite.js';
import type { Database } from '../../postgres/index.js';
import { printable } from '../output.js';
import { limitsOf, type ServeFlags, serveFlags } from '../sidecar/flags.js';
import type { UpstreamOptions } from '../upstream.js';

/** Gives `work` the database that the suite's app is on, and the suite to give to a `Harness`. */
export async function withStage<T>(
  suite: Suite,
  options: UpstreamOptions,
  signal: AbortSignal,
  work: (db: Database, suite: Suite, upstream: string) => Promise<T>,
): Promise<T> {
  const stage = await import('../../eval/run/stage.js');
  return stage.withStage(suite, stageOptions(options), signal, work);
}

export function stageOptions({ upstream }: UpstreamOptions): StageOptions {
  const serve = serveFlags().reduce((command, flag) => command.addOption(flag), new Command());
  const flags = serve.parse([], { from: 'user' }).opts<ServeFlags>();
  const { recordParameters, traceOperations, directReads } = flags;
  return {
    upstream,
    // A variable that happens to be set must not send a suite with a database of its own to production.
    prefersUpstream: upstream !== process.env.COW_UPSTREAM_URL,
    sidecar: { limits: limitsOf(flags), recordParameters, traceOperations, directReads },
    onStep: (step) => console.error(printable(step)),
  };
}
