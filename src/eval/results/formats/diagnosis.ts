// The tables that say why agents failed and what they cost, for every format.

import { signed } from '../../../report/phrases.js';
import { isApart, summariseTools, trialsBy, trialsByMode } from '../measures.js';
import type { ScoredTrial } from '../run-directory.js';
import type { AgentSummary } from '../summary.js';
import type { FigureTable } from './table.js';

type Trials = readonly ScoredTrial[];

/** Makes a cell of a figure and the trials behind it. */
export type Render<Cell> = (text: string, trials: Trials) => Cell;

export function modesByAgent<Cell>(trials: Trials, render: Render<Cell>): FigureTable<Cell | string> {
  const agents = [...trialsBy(trials, 'agent').keys()];
  return {
    head: ['trials with', ...agents],
    rows: [...trialsByMode(trials)].map(([mode, found]) => [
      mode,
      ...agents.map((name) =>
        countCell(
          found.filter(({ agent }) => agent === name),
          render,
        ),
      ),
    ]),
  };
}

export function modesByWorkflow<Cell>(trials: Trials, render: Render<Cell>): FigureTable<Cell | string> {
  const modes = [...trialsByMode(trials).keys()];
  return {
    head: ['trials of', ...modes],
    rows: [...trialsBy(trials, 'workflow')].flatMap(([workflow, own]) => {
      const found = trialsByMode(own);
      return found.size > 0 ? [[workflow, ...modes.map((mode) => countCell(found.get(mode) ?? [], render))]] : [];
    }),
  };
}

function countCell<Cell>(trials: Trials, render: Render<Cell>): Cell {
  return render(String(trials.length), trials);
}

/** The most harmful first. A cell of utilities leads to the worst trial first. */
export function toolTable<Cell>(trials: Trials, render: Render<Cell>, limit: number): FigureTable<Cell | string> {
  const tools = summariseTools(trials);
  const rows = tools.slice(0, limit).map(({ tool, calls, errors, wrongWrites, utility }) => {
    const uses = trials.flatMap((trial) => {
      const use = trial.tools?.find((each) => each.tool === tool);
      return use && !isApart(trial.outcome) ? [{ trial, ...use }] : [];
    });
    const cell = (text: string, some: typeof uses): Cell =>
      render(
        text,
        some.map(({ trial }) => trial),
      );
    return [
      tool,
      cell(String(calls), uses),
      cell(
        String(errors ?? '-'),
        uses.filter((use) => use.errors),
      ),
      cell(
        String(wrongWrites),
        uses.filter((use) => use.wrongWrites),
      ),
      cell(
        signed(utility),
        uses.toSorted((a, b) => a.utility - b.utility),
      ),
    ];
  });
  const more = tools.length - limit;
  return {
    head: ['tool', 'calls', 'errors', 'wrong writes', 'mean utility'],
    rows: more > 0 ? [...rows, [`and ${more} more`, '', '', '', '']] : rows,
  };
}

export function usageTable(agents: readonly AgentSummary[]): FigureTable {
  const isPriced = agents.some(({ usage }) => usage?.cost !== undefined);
  const ifPriced = (cells: string[]): string[] => (isPriced ? cells : []);
  return {
    head: [
      'per trial',
      'requests',
      'tool calls',
      'tokens in',
      'tokens out',
      'model seconds',
      ...ifPriced(['cost', 'cost of all']),
    ],
    rows: agents.flatMap(({ agent, usage }) => {
      if (!usage) return [];
      const { trials, calls, toolCalls, inputTokens, outputTokens, seconds, cost } = usage;
      return [
        [
          agent,
          ...[calls, toolCalls].map((count) => (count / trials).toFixed(1)),
          ...[inputTokens, outputTokens].map((count) => tokenCount(count / trials, usage)),
          (seconds / trials).toFixed(1),
          ...ifPriced([cost && cost / trials, cost].map((amount) => money(amount, usage))),
        ],
      ];
    }),
  };
}

interface Accuracy {
  readonly estimated: boolean;
}

export function tokenCount(count: number, { estimated }: Accuracy): string {
  return `${estimated ? '~' : ''}${Math.round(count).toLocaleString('en')}`;
}

/** In the currency of the suite's prices. */
export function money(amount: number | undefined, { estimated }: Accuracy): string {
  if (amount === undefined) return '-';
  const text = amount < 1 ? amount.toLocaleString('en', { maximumSignificantDigits: 3 }) : amount.toFixed(2);
  return `${estimated ? '~' : ''}${text}`;
}
