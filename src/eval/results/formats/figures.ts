// The wording and the tables that the terminal and the HTML pages share.

import { append } from '../../../collections.js';
import { figure, signed } from '../../../report/phrases.js';
import { listSome } from '../../../scoring/wording.js';
import type { AgentComparison, Changes, WorkflowChange } from '../comparison.js';
import { APART, findingKinds, isApart, METRICS } from '../measures.js';
import type { MissedThreshold, Results } from '../results.js';
import type { ScoredTrial } from '../run-directory.js';
import type { Estimate } from '../statistics.js';
import type { AgentSummary, WorkflowSummary } from '../summary.js';

export const INTERVAL_NOTE = 'Brackets hold 95% confidence intervals.';

export interface FigureTable<Cell = string> {
  readonly head: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}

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

export function findingTable(agents: readonly AgentSummary[]): FigureTable {
  const counted = agents.map(({ agent, findings, outcomes }) => {
    const counts: Record<string, number> = {
      ...findings,
      crashed: outcomes.crashed,
      'timed-out': outcomes['timed-out'],
    };
    return { agent, counts };
  });
  const kinds = new Set(counted.flatMap(({ counts }) => Object.keys(counts).filter((kind) => counts[kind])));
  return {
    head: ['trials with', ...agents.map(({ agent }) => agent)],
    rows: [...kinds].map((kind) => [kind, ...counted.map(({ counts }) => String(counts[kind] ?? 0))]),
  };
}

const changeCells = (change: WorkflowChange): string[] => [
  figure(change.before),
  figure(change.after),
  difference(change),
];

export function agentChangeTable(agents: readonly AgentComparison[]): FigureTable {
  return {
    head: ['agent', 'metric', 'before', 'after', 'difference'],
    rows: agents.flatMap((changes) =>
      METRICS.map((metric) => [changes.agent, metric, ...changeCells(changes[metric])]),
    ),
  };
}

export function workflowChangeTable({ agent, workflows }: AgentComparison): FigureTable {
  const cells = ({ overall, pass }: Changes): string[] => [...changeCells(overall), ...changeCells(pass)];
  return {
    head: [agent, 'overall before', 'after', 'difference', 'pass before', 'after', 'difference'],
    rows: workflows.map((changes) => [changes.workflow, ...cells(changes)]),
  };
}
