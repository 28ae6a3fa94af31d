// From recordings of one workflow that are all correct, finds the rules under which they agree.

import { groupBy, sum } from '../../collections.js';
import { CowproxyError } from '../../errors.js';
import type { Recording } from '../../recording/types.js';
import { isRight } from '../diff.js';
import { Prompt } from '../noise/prompt.js';
import { describeTables, type ScoredTable } from '../rows/tables.js';
import { mergeRules } from '../rules.js';
import { score } from '../score.js';
import type { Score, ScoreOptions } from '../types.js';
import type { Disagreement } from './disagreement.js';
import { PROPOSERS, type Proposal } from './proposals.js';

export interface Calibration {
  readonly sessions: readonly string[];
  readonly proposals: readonly Proposal[];
  /** Of each other recording against the first, under the proposed rules. */
  readonly scores: readonly Score[];
}

export interface CalibrationOptions extends ScoreOptions {
  /** One script made all the recordings, so no difference between them is a person's slip. */
  readonly isScripted?: boolean | undefined;
}

/** The rules of `options` hold already, and override what is proposed. */
export function calibrate(recordings: readonly Recording[], options: CalibrationOptions = {}): Calibration {
  const under = (proposals: readonly Proposal[]): CalibrationOptions => ({
    ...options,
    rules: [...proposals.map(({ rules }) => rules), options.rules ?? {}].reduce(mergeRules, {}),
  });
  const [first, ...others] = recordings;
  if (!first || others.length === 0) {
    throw new CowproxyError('invalid', 'calibration needs two recordings or more', 'Record the same workflow again.');
  }
  const scoresUnder = (some: readonly Proposal[]): Score[] => others.map((other) => score(other, first, under(some)));

  // A narrow rule often explains what a broad one would hide, so each round takes only the narrowest kind that applies.
  const proposed = new Map<string, Proposal>();
  for (let known = -1; known < proposed.size; ) {
    known = proposed.size;
    const disagreements = others.flatMap((other) => disagreementsOf(first, other, under([...proposed.values()])));
    for (const propose of PROPOSERS) {
      for (const proposal of disagreements.flatMap(propose)) {
        const name = JSON.stringify(proposal.rules);
        if (!proposed.has(name)) proposed.set(name, proposal);
      }
      if (proposed.size > known) break;
    }
  }

  // A later rule can make an earlier one needless, and the reverse. The broadest are tried first.
  let proposals = [...proposed.values()];
  const faultsUnder = (some: readonly Proposal[]): number =>
    sum(
      scoresUnder(some).flatMap(({ diff }) =>
        diff.map((row) => row.columns.filter(({ pass }) => !pass).length + Number(!isRight(row))),
      ),
    );
  for (const proposal of proposals.toReversed()) {
    const fewer = proposals.filter((other) => other !== proposal);
    if (faultsUnder(fewer) <= faultsUnder(proposals)) proposals = fewer;
  }
  return { sessions: recordings.map(({ session }) => session), proposals, scores: scoresUnder(proposals) };
}

function disagreementsOf(first: Recording, other: Recording, options: CalibrationOptions): Disagreement[] {
  const { diff, warnings } = score(other, first, options);
  const { rules = {}, isScripted = false } = options;
  const prompt = new Prompt(options.prompt);
  const tables = new Map(
    [...describeTables([first, other], rules, prompt).values()].map((table) => [table.name, table]),
  );
  return [...groupBy(diff, ({ table }) => table)].map(([name, rows]) => ({
    table: tables.get(name) as ScoredTable,
    recordings: [first, other],
    rows,
    diff,
    warnings: warnings.filter(({ table }) => table === name),
    prompt,
    isScripted,
  }));
}
