// The rules that could explain why two recordings of one workflow disagree, the narrowest kinds first.

import { groupBy } from '../../collections.js';
import { holdsSameItems, patternOf } from '../findings/settling-rules.js';
import { lookDrawn } from '../noise/drawn.js';
import { isPointer } from '../noise/pointers.js';
import { namesTable, stemOf } from '../rows/column-names.js';
import { columnPattern } from '../rows/patterns.js';
import type { Rules } from '../rules.js';
import { counted } from '../wording.js';
import type { Difference } from './disagreement.js';
import { type Disagreement, differences, example, strayInserts } from './disagreement.js';
import { templateOf } from './template.js';

export interface Proposal {
  /** A single rule. */
  readonly rules: Rules;
  readonly evidence: string;
}

/** None of them ignores a table, a row or a reference: what is learned must not hide a wrong run. */
export const PROPOSERS: readonly ((disagreement: Disagreement) => Proposal[])[] = [
  generatedKey,
  swappedText,
  references,
  unorderedArrays,
  drawnValues,
];

function generatedKey(disagreement: Disagreement): Proposal[] {
  const { table, rows } = disagreement;
  const [key, ...others] = table.key;
  const strays = strayInserts(rows);
  const everShared = rows.some(({ kind, status }) => kind === 'insert' && status === 'matched');
  if (!key || key.declared || others.length > 0 || table.generatedKey || !strays || everShared) return [];
  // A code that a person chose differs only by mistake.
  const keys = strays.flat().map((row) => row[key.name] ?? '');
  if (!(disagreement.isScripted || lookDrawn(keys)) || keys.some((each) => disagreement.prompt.gives(each))) return [];
  const [truth = null, agent = null] = strays.map(([row]) => row?.[key.name]);
  const evidence = `Each recording inserts ${counted(strays[0].length, 'row')}, under keys that the other lacks: ${example(disagreement, { truth, agent })}.`;
  return [{ rules: { generatedKeys: [columnPattern(table)] }, evidence }];
}

/** Counters that follow the order of the inserts can outvote a title, and pair each row with its neighbour. */
function swappedText(disagreement: Disagreement): Proposal[] {
  const { table, rows } = disagreement;
  const inserts = rows.filter(({ kind, status }) => kind === 'insert' && status === 'matched');
  const swapped = [...differences({ ...disagreement, rows: inserts })].find(([name, values]) => {
    const sorted = (side: 'truth' | 'agent') => JSON.stringify(values.map((value) => value[side]).sort());
    return table.column(name)?.category === 'S' && sorted('truth') === sorted('agent');
  });
  if (!swapped || !table.generatedKey) return [];
  const evidence = `Both recordings insert the same values of ${swapped[0]}, in another order.`;
  return [{ rules: { matchOn: { [columnPattern(table)]: [swapped[0]] } }, evidence }];
}

function references(disagreement: Disagreement): Proposal[] {
  const { table, diff } = disagreement;
  const inserts = diff.filter(({ kind, status }) => kind === 'insert' && status === 'matched');
  const byKeys = groupBy(inserts, ({ truth, agent }) =>
    JSON.stringify([truth, agent].flatMap((side) => Object.values(side?.key ?? {}))),
  );
  return [...differences(disagreement)].flatMap(([name, values]): Proposal[] => {
    const [first = [], ...others] = values.map(
      ({ truth, agent }) => byKeys.get(JSON.stringify([truth, agent]))?.map((row) => row.table) ?? [],
    );
    const fitting = [...new Set(first)].filter((parent) => others.every((parents) => parents.includes(parent)));
    // Sequences that run side by side give several tables the same keys.
    const [parent] =
      [
        fitting,
        fitting.filter((each) => namesTable(stemOf(name), each, [])),
        fitting.filter((each) => each !== table.name),
      ].find(({ length }) => length === 1) ?? [];
    if (parent === undefined) return [];
    const evidence = `It holds the key of the same new row of ${parent}: ${example(disagreement, values[0])}.`;
    return [{ rules: { references: { [columnPattern(table, { name })]: patternOf(parent) } }, evidence }];
  });
}

function unorderedArrays(disagreement: Disagreement): Proposal[] {
  return [...differences(disagreement)].flatMap(([name, values]): Proposal[] => {
    if (!values.every(holdsSameItems)) return [];
    const evidence = `The same items come in another order: ${example(disagreement, values[0])}.`;
    return [{ rules: { compare: { [columnPattern(disagreement.table, { name })]: 'unordered' } }, evidence }];
  });
}

/** A column that differs in every row where both recordings set it, and always in the same places. */
function drawnValues(disagreement: Disagreement): Proposal[] {
  const { table, rows, diff, prompt, isScripted } = disagreement;
  const newKeys = new Set(
    diff.flatMap(({ kind, truth }) => (kind === 'insert' ? Object.values(truth?.key ?? {}) : [])),
  );
  return [...differences(disagreement)].flatMap(([name, values]): Proposal[] => {
    const column = table.column(name);
    if (!column || isPointer(table, column) || column.comparison !== undefined) return [];
    const agrees = rows.some(({ columns }) => columns.some((each) => each.name === name && each.pass));
    const isFixed = ({ truth, agent }: Difference): boolean =>
      truth === null || agent === null || prompt.gives(truth) || newKeys.has(truth);
    if (agrees || values.some(isFixed)) return [];
    const [template, ...others] = new Set(
      values.map(({ truth, agent }) => templateOf(truth as string, agent as string, isScripted, newKeys)),
    );
    if (template === undefined || others.length > 0) return [];
    const evidence = `It differs in every row: ${example(disagreement, values[0])}.`;
    return [{ rules: { compare: { [columnPattern(table, column)]: { matches: template } } }, evidence }];
  });
}
