// A calibration as a rules file, with the evidence above each rule.
import { Document, isPair, type Node, type YAMLMap, type YAMLSeq } from 'yaml';
import type { Rules } from '../rules.js';
import { counted, listSome } from '../wording.js';
import type { Calibration } from './calibrate.js';

export function formatCalibration(calibration: Calibration): string {
  const document = new Document({ version: 1 });
  document.commentBefore = comment(heading(calibration));
  for (const { rules, evidence } of calibration.proposals) {
    const [path, rule] = sectionOf(rules);
    const entries = document.createNode(rule) as YAMLMap | YAMLSeq;
    const entry = entries.items[0];
    ((isPair(entry) ? entry.key : entry) as Node).commentBefore = comment([evidence]);
    if (document.hasIn(path)) document.addIn(path, entry);
    else document.setIn(path, entries);
  }
  return document.toString({ lineWidth: 0 });
}

/** The place of a proposal's single rule in the file, and the list or map that holds it. */
function sectionOf({ ignore, ...others }: Rules): [path: string[], rule: object] {
  const [name, rule] = Object.entries(ignore ?? others)[0] as [string, object];
  return [ignore ? ['ignore', name] : [name], rule];
}

function heading({ sessions, proposals, scores }: Calibration): string[] {
  const lines = [`Proposed by cowproxy calibrate from ${sessions.join(', ')}.`];
  const failing = scores.filter(({ pass }) => !pass);
  const kept = scores[0]?.diff ?? [];
  const tables = listSome([...new Set(kept.map(({ table }) => table))], 10);
  if (failing.length > 0) {
    lines.push(...failing.map(({ session, findings }) => `${session} still disagrees: ${findings[0]?.message}`));
  } else if (kept.length === 0) {
    lines.push('WARNING: no change is left to score. Check that these are recordings of the same workflow.');
  } else {
    const under = proposals.length > 0 ? 'Under these rules' : 'With no rule';
    lines.push(`${under} the recordings agree, on ${counted(kept.length, 'row change')} in ${tables}.`);
  }
  if (proposals.length > 0) lines.push('Read each rule: an agent is free to get wrong whatever is ignored.');
  return lines;
}

/** A line break in a name must not end the comment. */
function comment(lines: string[]): string {
  return lines.map((line) => ` ${line.replace(/[\p{Cc}\u2028\u2029]/gu, ' ')}`).join('\n');
}
