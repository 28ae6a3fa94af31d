// Twins are inserts that agree in every value and in everything they are linked to, whatever keys they drew.
// They are found by colour refinement, which settles most of a session in linear time.
import { entryOf, groupBy, zip } from '../../collections.js';
import type { Change } from '../rows/changes.js';
import { tokenOf } from '../rows/images.js';
import type { Pairs } from './pairs.js';
import { type References, writtenColumns } from './references.js';

/** A chain of equal rows would take a round for each link. Past this, following the links tells its rows apart. */
const MAX_ROUNDS = 12;

interface Link {
  readonly label: string;
  readonly other: Change;
}

export function pairTwins(truth: readonly Change[], agent: readonly Change[], pairs: Pairs): void {
  const links = new Map([...truth, ...agent].map((change) => [change, linksOf(change, pairs.references)]));
  const colours = colour(links, pairs.references);
  const colourOf = (change: Change): number => colours.get(change) as number;

  // Among equal rows any choice is right, provided that their neighbours follow it.
  const pairWithNeighbours = (first: [Change, Change]): void => {
    const pending: Iterator<[Change, Change], void>[] = [[first].values()];
    for (let top = pending.at(-1); top; top = pending.at(-1)) {
      const { value: pair } = top.next();
      if (!pair) {
        pending.pop();
        continue;
      }
      pairs.add(...pair);
      pending.push(alike(links.get(pair[0]) ?? [], links.get(pair[1]) ?? []));
    }
  };
  // Lazy, since pairing one neighbour may pair the next by another way.
  function* alike(truthLinks: Link[], agentLinks: Link[]): Generator<[Change, Change], void> {
    const kindOf = ({ label, other }: Link): string => `${label}:${colourOf(other)}`;
    const waiting = groupBy(agentLinks.toReversed(), kindOf);
    for (const link of truthLinks) {
      if (pairs.partner(link.other)) continue;
      const candidates = waiting.get(kindOf(link));
      let candidate = candidates?.pop();
      while (candidate && pairs.partner(candidate.other)) candidate = candidates?.pop();
      if (candidate) yield [link.other, candidate.other];
    }
  }

  const agentByColour = groupBy(agent, colourOf);
  const rarestFirst = [...groupBy(truth, colourOf)].sort(([, a], [, b]) => a.length - b.length);
  const asLinks = (changes: Change[] = []): Link[] => changes.map((other) => ({ label: '', other }));
  for (const [shade, changes] of rarestFirst) {
    const others = agentByColour.get(shade) ?? [];
    if (links.get(changes[0])?.length === 0) for (const pair of zip(changes, others)) pairs.add(...pair);
    else for (const pair of alike(asLinks(changes), asLinks(others))) pairWithNeighbours(pair);
  }
}

function linksOf(change: Change, references: References): Link[] {
  const upward = references.from(change).map(({ column, parent }) => ({
    label: `${parent === change ? 'self' : 'up'}${column.index}`,
    other: parent,
  }));
  return upward.concat(
    references.to(change).map(({ column, child }) => ({ label: `down${column.index}`, other: child })),
  );
}

/** Starts from each row's own values, and mixes in its neighbours' colours until that tells no more rows apart. */
function colour(links: Map<Change, Link[]>, references: References): Map<Change, number> {
  const palette = new Map<string, number>();
  const shadeOf = (description: string): number => entryOf(palette, description, () => palette.size);
  const colours = new Map([...links.keys()].map((change) => [change, shadeOf(ownValues(change, references))]));
  const linked = [...links].filter(([, { length }]) => length > 0);
  for (let round = 0, distinct = 0; round < MAX_ROUNDS; round++) {
    const mixed = linked.map(([change, neighbours]) => {
      const around = neighbours.map(({ label, other }) => `${label}:${colours.get(other)}`);
      return [change, shadeOf(`${colours.get(change)}|${around.sort()}`)] as const;
    });
    for (const [change, shade] of mixed) colours.set(change, shade);
    const count = new Set(mixed.map(([, shade]) => shade)).size;
    if (count === distinct) break;
    distinct = count;
  }
  return colours;
}

/** What a change says, with the keys of new rows left open. */
export function ownValues(change: Change, references: References): string {
  const values = writtenColumns(change)
    .filter(({ shared }) => shared)
    .map((column) => (references.parents(change, column).length > 0 ? '\0new' : tokenOf(change.image[column.index])));
  return `${change.kind === 'insert' ? change.table.id : change.history.identity}\0:${values.join('\0,')}`;
}
