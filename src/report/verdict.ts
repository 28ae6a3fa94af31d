// A score as another harness shows it: one word, and a few lines that say why.

import { didHarm } from '../scoring/drift/staleness.js';
import type { Score } from '../scoring/index.js';
import { summary } from './phrases.js';
import { printable } from './printable.js';
import { capped, findingTitle } from './text.js';

export interface Verdict {
  /** Only `passed` and `failed` say anything of the agent. */
  readonly outcome: 'passed' | 'failed' | 'undecided' | 'broken';
  /** Plain text. It quotes row data. */
  readonly explanation: string;
  readonly score: Score;
  readonly report?: string | undefined;
}

export function verdictOf(score: Score): Verdict {
  const verdict = (outcome: Verdict['outcome'], ...reasons: string[]): Verdict => {
    const lines = [
      ...reasons,
      summary(score),
      ...capped(score.findings, (finding) => [
        `${findingTitle(finding)}: ${finding.message}`,
        ...(finding.rule ? [`  If that is right, add the rule ${finding.rule}`] : []),
      ]),
      ...capped(score.warnings, ({ message }) => `Warning: ${message}`),
    ];
    return { outcome, explanation: lines.map(printable).join('\n'), score };
  };
  if (score.undecided) return verdict('undecided', `Undecided: ${score.undecided}`);
  if (score.pass) return verdict('passed');
  const [refusal] = score.refusals;
  if (!refusal || didHarm(score)) return verdict('failed');
  return verdict(
    'broken',
    `Broken: cowproxy refused a statement, which may be why it did not pass: ${refusal.message}`,
  );
}
