// A calibration as a rules file, with the evidence above each rule.

import { Document, isPair, type Node, type YAMLMap, type YAMLSeq } from 'yaml';
import { counted, listSome } from '../wording.js';
import type { Calibration } from './calibrate.js';
import type { Proposal } from './proposals.js';

export function formatCalibration(calibration: Calibration): string {
  const document = new Document({ version: 1 });
  const source = `Proposed by cowproxy calibrate from ${calibration.sessions.join(', ')}.`;
  document.commentBefore = yamlComment([source, ...conclusionOf(calibration)]);
  addProposals(document, [], calibration.proposals);
  return document.toString({ lineWidth: 0 });
}

/** `place` is the path of the rules in the document. */
export function addProposals(document: Document, place: readonly string[], proposals: readonly Proposal[]): void {
  for (const { rules, evidence } of proposals) {
    const [name, rule] = Object.entries(rules)[0] as [string, object];
    const path = [...place, name];
    const entries = document.createNode(rule) as YAMLMap | YAMLSeq;
    const entry = entries.items[0];
    ((isPair(entry) ? entry.key : entry) as Node).commentBefore = yamlComment([evidence]);
    if (document.hasIn(path)) document.addIn(path, entry);
    else document.setIn(path, entries);
  }
}

export function conclusionOf({ proposals, scores }: Calibration): string[] {
  const lines: string[] = [];
  const failing = scores.filter(({ pass }) => !pass);
  const kept = scores[0]?.diff ?? [];
  const tables = listSome([...new Set(kept.map(({ table }) => table))], 10);
  if (failing.length > 0) {
    lines.push('WARNING: the recordings still disagree, and no safe rule explains it. A right run may fail.');
    for (const { findings } of failing)
      for (const { message, rule } of findings.filter(({ rows }) => rows.length > 0).slice(0, 10))
        lines.push(rule ? `${message} If that does not matter, add the rule ${rule}` : message);
  } else if (kept.length === 0) {
    lines.push('WARNING: no change is left to score. Check that these are recordings of the same workflow.');
  } else {
    const under = proposals.length > 0 ? 'Under these rules' : 'With no rule';
    lines.push(`${under} the recordings agree, on ${counted(kept.length, 'row change')} in ${tables}.`);
  }
  return lines;
}

/** A line break in a name must not end the comment. */
export function yamlComment(lines: string[]): string {
  return lines.map((line) => ` ${line.replace(/[\p{Cc}\u2028\u2029]/gu, ' ')}`).join('\n');
}
