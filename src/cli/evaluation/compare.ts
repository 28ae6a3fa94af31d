import { join } from 'node:path';
import { type Command, Option } from 'commander';
import type { RunComparison } from '../../eval/results/changes.js';
import {
  agentChangeTable,
  modeChangeTable,
  usageChangeTable,
  workflowChangeTable,
} from '../../eval/results/formats/figures.js';
import { jsonOption, type OutputOptions, print } from '../output.js';
import { collect } from '../values.js';
import { layOut } from './layout.js';

interface CompareOptions extends OutputOptions {
  readonly agent?: string[];
  readonly html?: string;
}

export function addCompareCommand(program: Command): void {
  program
    .command('compare')
    .description('show how scores, failure modes and cost changed from one run or agent to another')
    .argument('<before>', "the earlier run's directory")
    .argument('[after]', "the later run's directory; leave it out to compare two agents of one run")
    .addOption(
      new Option('--agent <name>', 'only this agent; given twice, the agent before and the agent after').argParser(
        collect,
      ),
    )
    .option('--html <file>', 'where the page with the chart goes (default: comparison.html in the later run)')
    .addOption(jsonOption())
    .action(compare);
}

async function compare(
  before: string,
  later: string | undefined,
  options: CompareOptions,
  command: Command,
): Promise<void> {
  const { agent: names = [] } = options;
  if (names.length > 2) command.error('error: --agent may be given at most twice');
  if (later === undefined && names.length < 2)
    command.error('error: give a second run, or two agents of this one: --agent BEFORE --agent AFTER');
  const after = later ?? before;
  const [first, second] = names;
  const page = options.html ?? join(after, 'comparison.html');
  const { saveComparison } = await import('../../eval/results/saved-comparisons.js');
  const comparison = await saveComparison({
    before,
    after,
    page,
    agents: first === undefined ? undefined : [first, second ?? first],
  });
  print(options, comparison, () => comparisonText(comparison, page));
}

function comparisonText({ agents, warnings }: RunComparison, page: string): string {
  const tables = agents.flatMap((agent) => [
    workflowChangeTable(agent, String),
    modeChangeTable(agent, String),
    usageChangeTable(agent),
    agentChangeTable(agent),
  ]);
  return layOut(
    tables.filter(({ rows }) => rows.length > 0),
    [...warnings, `Chart: ${page}`],
  );
}
