// The wording and the tables that the terminal and the HTML pages share.

import { append } from '../../../collections.js';
import { figure, signed } from '../../../report/phrases.js';
import { listSome } from '../../../scoring/wording.js';
import { type AgentComparison, type ComparedTrial, SIDES, type Side, type WorkflowChange } from '../changes.js';
import { APART, findingKinds, isApart, METRICS } from '../measures.js';
import type { MissedThreshold, Results } from '../results.js';
import type { Outcome, ScoredTrial } from '../run-directory.js';
import type { Estimate } from '../statistics.js';
import type { AgentSummary, WorkflowSummary } from '../summary.js';
import { modesByAgent, modesByWorkflow, money, tokenCount, toolTable, usageTable } from './diagnosis.js';
import type { FigureTable } from './table.js';

export const INTERVAL_NOTE = 'Brackets hold 95% confidence intervals.';

const MAX_PLAIN_TOOLS = 15;
const PERCENT = new Intl.NumberFormat('en', { style: 'percent', signDisplay: 'exceptZero' });

export function withInterval({ mean, interval }: Estimate, format: (value: number) => string = figure): string {
  return interval ? `${format(mean)} [${format(interval[0])}, ${format(interval[1])}]` : format(mean);
}

export function difference(change: WorkflowChange): string {
  return withInterval(change.difference, (value) => signed(Number(value.toFixed(2))));
}

/** Why a trial did not pass, in one line. */
export function explain(trial: ScoredTrial): string {
  return trial.problem ?? findingKinds(trial).join(', ');
}

/** What a reader must know before trusting the figures. */
export function notesOn({ warnings, missedThresholds, trials }: Results): string[] {
  const idle = [...new Set(trials.filter(({ idlePasses }) => idlePasses).map(({ workflow }) => workflow))];
  return [
    ...warnings,
    ...(idle.length > 0 ? [`An agent that does nothing passes ${listSome(idle, 10)}.`] : []),
    ...missedThresholds.map(describeMiss),
  ];
}

function describeMiss({ agent, metric, value, threshold }: MissedThreshold): string {
  const side = isApart(metric) ? 'above' : 'below';
  return `Agent "${agent}": ${metric} is ${Number(value.toFixed(4))}, ${side} the threshold of ${threshold}.`;
}

export function agentTable(agents: readonly AgentSummary[]): FigureTable {
  const k = agents[0]?.passAtK.length ?? 1;
  const ofAllTrials = <T>(cells: T[]): T[] => (k > 1 ? cells : []);
  const apart = APART.filter((outcome) => outcome === 'broken' || agents.some(({ outcomes }) => outcomes[outcome] > 0));
  return {
    head: ['agent', 'passed', ...apart, ...METRICS, ...ofAllTrials([`pass@${k}`, `pass^${k}`])],
    rows: agents.map((summary) => [
      summary.agent,
      `${summary.outcomes.passed}/${summary.trials}`,
      ...apart.map((outcome) => String(summary.outcomes[outcome])),
      ...METRICS.map((metric) => withInterval(summary[metric])),
      ...ofAllTrials([...summary.passAtK.slice(-1), ...summary.passHatK.slice(-1)].map(figure)),
    ]),
  };
}

/** A row for each workflow and a column for each agent. */
export function gridTable<Cell>(
  agents: readonly AgentSummary[],
  render: (text: string, summary: WorkflowSummary, agent: string) => Cell,
): FigureTable<Cell | string> {
  const rows = new Map<string, Cell[]>();
  for (const { agent, workflows } of agents) {
    for (const summary of workflows) {
      const { workflow, idlePasses, outcomes, trials, overall } = summary;
      const apart = APART.filter((outcome) => outcomes[outcome] > 0).map(
        (outcome) => `${outcomes[outcome]} ${outcome}`,
      );
      const text = [`${outcomes.passed}/${trials}`, figure(overall.mean), ...apart].join(', ');
      append(rows, idlePasses ? `${workflow} (idle passes)` : workflow, render(text, summary, agent));
    }
  }
  return {
    head: ['passed, overall', ...agents.map(({ agent }) => agent)],
    rows: [...rows].map(([workflow, cells]) => [workflow, ...cells]),
  };
}

/** Those of a run's tables that have rows, by their titles, for formats that have only text. */
export function plainTables({ agents, trials }: Results): [title: string, table: FigureTable][] {
  const tables: [string, FigureTable][] = [
    ['Workflows', gridTable(agents, String)],
    ['Failure modes by workflow', modesByWorkflow(trials, String)],
    ['Failure modes by agent', modesByAgent(trials, String)],
    ['Tools, the most harmful first', toolTable(trials, String, MAX_PLAIN_TOOLS)],
    ['Usage', usageTable(agents)],
    ['Agents', agentTable(agents)],
  ];
  return tables.filter(([, { rows }]) => rows.length > 0);
}

const changeCells = (change: WorkflowChange): string[] => [
  figure(change.before),
  figure(change.after),
  difference(change),
];

export function agentChangeTable(changes: AgentComparison): FigureTable {
  return {
    head: [changes.agent, 'before', 'after', 'difference'],
    rows: METRICS.map((metric) => [metric, ...changeCells(changes[metric])]),
  };
}

/** Makes a cell of a figure and the trials behind it. */
type RenderSide<Cell> = (text: string, trials: readonly ComparedTrial[], side: Side) => Cell;

export function workflowChangeTable<Cell>(
  { agent, workflows }: AgentComparison,
  render: RenderSide<Cell>,
): FigureTable<Cell | string> {
  return {
    head: [agent, 'overall before', 'after', 'difference', 'passed before', 'after', 'difference'],
    rows: workflows.map(({ workflow, overall, pass, trials }) => [
      workflow,
      ...changeCells(overall),
      ...SIDES.map((side) => render(tally(trials[side]), trials[side], side)),
      difference(pass),
    ]),
  };
}

/** A crash leaves the scores as they are, so it is named beside the passes. */
export function tally(trials: readonly ComparedTrial[]): string {
  const count = (wanted: Outcome): number => trials.filter(({ outcome }) => outcome === wanted).length;
  const unusual = (['crashed', 'timed-out', ...APART] as const).filter((outcome) => count(outcome) > 0);
  return [`${count('passed')}/${trials.length}`, ...unusual.map((outcome) => `${count(outcome)} ${outcome}`)].join(
    ', ',
  );
}

export function modeChangeTable<Cell>(
  { agent, failureModes, trials }: AgentComparison,
  render: RenderSide<Cell>,
): FigureTable<Cell | string> {
  return {
    head: [`${agent}: trials with`, 'before', 'after', 'change'],
    rows: failureModes.map((found) => [
      found.mode,
      ...SIDES.map((side) => render(`${found[side].length}/${trials[side]}`, found[side], side)),
      found.change,
    ]),
  };
}

export function usageChangeTable({ agent, usage }: AgentComparison): FigureTable {
  const tenths = (count: number): string => count.toFixed(1);
  const measures = [
    ['requests', 'calls', tenths],
    ['tool calls', 'toolCalls', tenths],
    ['tokens in', 'inputTokens', tokenCount],
    ['tokens out', 'outputTokens', tokenCount],
    ['model seconds', 'seconds', tenths],
    ['cost', 'cost', money],
  ] as const;
  const rows = measures.flatMap(([name, measure, format]) => {
    const [before, after] = SIDES.map((side) => {
      const total = usage[side];
      const mean = total?.[measure] === undefined ? undefined : total[measure] / total.trials;
      return { mean, text: total && mean !== undefined ? format(mean, total) : '-' };
    });
    if (!before || !after || (before.mean ?? after.mean) === undefined) return [];
    const change = before.mean && after.mean !== undefined ? PERCENT.format(after.mean / before.mean - 1) : '-';
    return [[name, before.text, after.text, change]];
  });
  return { head: [`${agent}: per trial`, 'before', 'after', 'change'], rows };
}
