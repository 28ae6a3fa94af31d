// The differences that keep a run's trials from passing, as a few questions.

import { groupBy } from '../../collections.js';
import type { Value } from '../../recording/types.js';
import { follows } from '../../scoring/conventions.js';
import { isRight } from '../../scoring/diff.js';
import { isSetByBoth, patternOf } from '../../scoring/findings/settling-rules.js';
import { anyFits } from '../../scoring/rows/patterns.js';
import { splitTableName } from '../../scoring/rows/shapes.js';
import type { Rules } from '../../scoring/rules.js';
import type { Score } from '../../scoring/types.js';
import { counted, describeKey } from '../../scoring/wording.js';
import { readPlan, readResults } from '../results/run-directory.js';
import { Judge } from '../run/judge.js';
import type { RescoreOptions } from '../run/rescore.js';
import { suiteOfRun } from '../run/rescore.js';

const EXAMPLES = 3;

export interface TrialId {
  readonly workflow: string;
  readonly agent: string;
  readonly trial: number;
}

export interface Example extends TrialId {
  readonly prompt: string;
  readonly truthValue: Value;
  readonly agentValue: Value;
}

export interface Question {
  /** What an answer names: `table.column`, or a table. */
  readonly about: string;
  /** Whether values differ, or only one side wrote the column or the rows. */
  readonly kind: 'value' | 'write';
  readonly text: string;
  readonly trials: readonly TrialId[];
  readonly workflows: readonly string[];
  readonly examples: readonly Example[];
}

interface Difference extends Pick<Question, 'about' | 'kind'> {
  readonly example: Example;
}

/** Most trials first. */
export async function questionsOf(run: string, options: RescoreOptions = {}): Promise<Question[]> {
  const suite = await suiteOfRun(run, await readPlan(run), options);
  const judge = new Judge(run, suite, false);
  const differences: Difference[] = [];
  for (const { workflow: name, agent, trial, outcome } of (await readResults(run)).trials) {
    const workflow = suite.workflows.find((each) => each.name === name);
    if (outcome !== 'failed' || !workflow) continue;
    const { score, rules } = await judge.assess({ workflow, agent, trial });
    differences.push(...openDifferences(score, rules, { workflow: name, agent, trial, prompt: workflow.prompt }));
  }
  return groupQuestions(differences);
}

export function openDifferences(score: Score, { matters }: Rules, trial: TrialId & { prompt: string }): Difference[] {
  // What is left of these is no matter of choice.
  const plain = new Set(
    score.findings.flatMap(({ kind, rows }) => (kind === 'did-nothing' || kind === 'wrong-row' ? rows : [])),
  );
  return score.diff.flatMap((row, index): Difference[] => {
    if (plain.has(index) || isRight(row)) return [];
    const isSettled = (column: string): boolean => anyFits(matters, ['public', ...splitTableName(row.table), column]);
    const difference = (
      kind: Question['kind'],
      column: string[],
      truthValue: Value,
      agentValue: Value,
    ): Difference => ({
      about: patternOf(row.table, ...column),
      kind,
      example: { ...trial, truthValue, agentValue },
    });
    if (row.status !== 'matched' && row.kind !== 'update') {
      const did = `${row.kind} ${row.title ?? describeKey((row.truth ?? row.agent)?.key ?? {})}`;
      return isSettled('*') ? [] : [difference('write', [], row.truth && did, row.agent && did)];
    }
    const wrong = row.columns.filter(({ pass }) => !pass);
    // A stamp moves with the rest of its row, so it is no question of its own.
    const unstamped = wrong.filter(({ name }) => !follows('stamp', name));
    return (unstamped.length > 0 ? unstamped : wrong).flatMap((column) => {
      if (isSettled(column.name)) return [];
      if (row.status !== 'matched' || !isSetByBoth(row, column))
        return difference('write', [column.name], column.truth, column.agent);
      return column.isOpen || column.isLooseLink ? difference('value', [column.name], column.truth, column.agent) : [];
    });
  });
}

export function groupQuestions(differences: readonly Difference[]): Question[] {
  const questions = [...groupBy(differences, ({ about, kind }) => `${kind} ${about}`).values()].map(
    (group): Question => {
      const [{ about, kind }] = group;
      const byTrial = groupBy(
        group.map(({ example }) => example),
        ({ workflow, agent, trial }) => JSON.stringify([workflow, agent, trial]),
      );
      const examples = [...byTrial.values()].map(([first]) => first);
      const byWorkflow = groupBy(examples, ({ workflow }) => workflow);
      const extent = `${counted(examples.length, 'trial')} of ${counted(byWorkflow.size, 'workflow')}`;
      return {
        about,
        kind,
        text: `${about} ${kind === 'value' ? 'differs' : 'is written by only one side'} in ${extent}. Does it matter?`,
        trials: examples.map(({ workflow, agent, trial }) => ({ workflow, agent, trial })),
        workflows: [...byWorkflow.keys()],
        examples: [...new Set([...[...byWorkflow.values()].map(([first]) => first), ...examples])].slice(0, EXAMPLES),
      };
    },
  );
  return questions.sort((a, b) => b.trials.length - a.trials.length);
}
