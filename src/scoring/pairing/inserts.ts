// Pairs the inserts of two sessions: twins, then the rows with generated keys, parents first, then all the others.

import { groupBy, zip } from '../../collections.js';
import type { ValueComparer } from '../compare/values.js';
import { ValueNoise } from '../noise/values.js';
import type { Change } from '../rows/changes.js';
import type { Cell } from '../rows/images.js';
import { literalOf, tokenOf } from '../rows/images.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';
import { assign, type Weigh } from './assignment.js';
import { kinshipUnder } from './kinship.js';
import { Pairs } from './pairs.js';
import { References } from './references.js';
import { type Candidates, sameValues } from './same-values.js';
import { pairTwins } from './twins.js';

/** Small enough that children never outweigh a row's own columns. */
const KINSHIP_WEIGHT = 1e-7;

/** Tables that refer to themselves or to one another are paired again, in the light of the last pairing. */
const MAX_PASSES = 4;

type Pair = [truth: Change, agent: Change];

/** An update takes part if it may point at a new row, since it then helps to break ties. */
export function bearsOnPairing({ kind, changed }: Change): boolean {
  return kind === 'insert' || changed.some(({ targets }) => targets.length > 0);
}

export function pairInserts(allTruth: readonly Change[], allAgent: readonly Change[], values: ValueComparer): Pairs {
  const [truth, agent] = [allTruth.filter(bearsOnPairing), allAgent.filter(bearsOnPairing)];
  const pairs = new Pairs(new References(truth, agent), values, new ValueNoise([allTruth, allAgent], values.prompt));
  pairTwins(truth, agent, pairs);
  // Colours cannot tell two triangles from a hexagon. A wrong link lowers a row's similarity, unless it is in the key.
  for (const row of truth) {
    const twin = pairs.partner(row);
    if (!twin || row.table.generatedKey) continue;
    const agrees = (column: ScoredColumn): boolean =>
      column.targets.length === 0 || pairs.columnSimilarity(column, row, twin) !== 0;
    if (!row.table.identifying.every(agrees)) for (const change of [row, twin]) pairs.remove(change);
  }

  const leftIn = (changes: readonly Change[]) =>
    groupBy(pairs.unpaired(changes.filter(({ kind }) => kind === 'insert')), ({ table }) => table);
  const agentLeft = leftIn(agent);
  const left = new Map<ScoredTable, Candidates>();
  for (const [table, rows] of leftIn(truth)) left.set(table, { truth: rows, agent: agentLeft.get(table) ?? [] });

  pairGenerated(new Map([...left].filter(([table]) => table.generatedKey)), pairs);
  for (const [table, rows] of left) if (!table.generatedKey) pairByKey(table, rows, pairs);
  return pairs;
}

function pairGenerated(left: Map<ScoredTable, Candidates>, pairs: Pairs): void {
  const { order, cyclic } = parentsFirst(left, pairs.references);
  for (const table of left.keys()) pairs.undecided.add(table);
  for (let pass = 1, settled = false; !settled && pass <= (cyclic ? MAX_PASSES : 1); pass++) {
    settled = pass > 1;
    for (const [table, rows] of order) {
      const chosen = bestPairs(table, rows, pairs);
      settled &&= chosen.every(([truth, agent]) => pairs.partner(truth) === agent);
      for (const row of [...rows.truth, ...rows.agent]) pairs.remove(row);
      for (const pair of chosen) pairs.add(...pair);
      pairs.undecided.delete(table);
    }
  }
}

function parentsFirst(left: Map<ScoredTable, Candidates>, references: References) {
  const order = new Map<ScoredTable, Candidates>();
  const entered = new Set<ScoredTable>();
  let cyclic = false;
  const visit = (table: ScoredTable): void => {
    const rows = left.get(table);
    if (!rows || order.has(table)) return;
    cyclic ||= entered.has(table);
    if (entered.has(table)) return;
    entered.add(table);
    for (const row of [...rows.truth, ...rows.agent])
      for (const { parent } of references.from(row)) visit(parent.table);
    order.set(table, rows);
  };
  for (const table of left.keys()) visit(table);
  return { order, cyclic };
}

/** Identical rows first, and of the rest the pairing with the greatest total similarity. */
function bestPairs(table: ScoredTable, rows: Candidates, pairs: Pairs): Pair[] {
  const kinship = kinshipUnder(pairs);
  const chosen: Pair[] = [];
  const taken = new Set<Change>();
  const choose = (candidates: Candidates, similarity?: Weigh<Change>): void => {
    const free = (changes: Change[]): Change[] => changes.filter((change) => !taken.has(change));
    const [truth, agent] = [free(candidates.truth), free(candidates.agent)];
    const tieBreaks = truth.length * agent.length > 1 && [...truth, ...agent].some((row) => isLinked(row, pairs));
    const weigh: Weigh<Change> = (wanted, got, bound) => {
      const own = similarity ? similarity(wanted, got, bound) : 1;
      return own > 0 && tieBreaks ? own + KINSHIP_WEIGHT * (bound ? 1 : kinship(wanted, got)) : own;
    };
    for (const pair of similarity || tieBreaks ? assign(truth, agent, weigh, pairs.values.effort) : zip(truth, agent)) {
      chosen.push(pair);
      taken.add(pair[0]).add(pair[1]);
    }
  };
  const columns = table.compared.filter(({ shared }) => shared);
  for (const identical of sameValues(rows, columns, byCell(tokenOf), pairs)) choose(identical);
  const left = {
    truth: rows.truth.filter((row) => !taken.has(row)),
    agent: rows.agent.filter((row) => !taken.has(row)),
  };
  for (const alike of sameOutlines(left, columns, pairs)) choose(alike, sameButForNoise(pairs));
  choose(rows, (truth, agent, bound) => pairs.similarity(truth, agent, bound));
  return chosen;
}

/** It has children, or a parent that is not paired yet and so has no say in the row's similarity. */
function isLinked(row: Change, { references, undecided }: Pairs): boolean {
  return references.to(row).length > 0 || references.from(row).some(({ parent }) => undecided.has(parent.table));
}

/** By the same key, or with no key by the same values. */
function pairByKey(table: ScoredTable, rows: Candidates, pairs: Pairs): void {
  const left = ({ truth, agent }: Candidates) => ({ truth: pairs.unpaired(truth), agent: pairs.unpaired(agent) });
  const columns = [...table.identifying, ...table.matchOn];
  // Several rows may have "now" in their key, so equal times go first.
  for (const textOf of [literalOf, tokenOf]) {
    for (const same of sameValues(left(rows), columns, byCell(textOf), pairs)) {
      const { truth, agent } = left(same);
      for (const pair of zip(truth, agent)) pairs.add(...pair);
    }
  }
  if (table.key.length > 0) return;
  // A rule can make any two values the same.
  const isRuled = columns.some(({ comparison }) => typeof comparison === 'object' || comparison === 'any');
  for (const alike of isRuled ? [left(rows)] : sameOutlines(left(rows), columns, pairs)) {
    const { truth, agent } = left(alike);
    for (const pair of assign(truth, agent, sameButForNoise(pairs), pairs.values.effort)) pairs.add(...pair);
  }
}

function byCell(textOf: (cell: Cell | undefined) => string): (row: Change, column: ScoredColumn) => string {
  return ({ image }, { index }) => textOf(image[index]);
}

function sameOutlines(rows: Candidates, columns: readonly ScoredColumn[], pairs: Pairs): Candidates[] {
  const firm = columns.filter(({ upkeep, targets }) => !upkeep || targets.length === 0);
  return sameValues(rows, firm, (row, column) => pairs.noise.outline(row, column), pairs);
}

function sameButForNoise(pairs: Pairs): Weigh<Change> {
  return (truth, agent, bound) => Number(pairs.similarity(truth, agent, bound) === 1);
}
