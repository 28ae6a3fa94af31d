import { sum } from '../../../collections.js';
import { isApart, trialsBy } from '../measures.js';
import type { Results } from '../results.js';
import { outputOf, type ScoredTrial } from '../run-directory.js';
import { explain } from './figures.js';

/** A suite for each agent and a case for each trial. A failed agent is a failure, and an undecided or broken trial an error. */
export function resultsJunit({ run, trials }: Results): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="${escapeXml(run)}" ${totals(trials)}>`,
    ...[...trialsBy(trials, 'agent')].flatMap(([agent, own]) => [
      `  <testsuite name="${escapeXml(agent)}" ${totals(own)}>`,
      ...own.map(testCase),
      '  </testsuite>',
    ]),
    '</testsuites>\n',
  ].join('\n');
}

function totals(trials: readonly ScoredTrial[]): string {
  const errors = trials.filter(({ outcome }) => isApart(outcome)).length;
  const failures = trials.filter(({ outcome }) => outcome !== 'passed').length - errors;
  const seconds = sum(trials.map((trial) => trial.seconds));
  return `tests="${trials.length}" failures="${failures}" errors="${errors}" time="${seconds.toFixed(3)}"`;
}

function testCase(trial: ScoredTrial): string {
  const { agent, workflow, outcome, seconds } = trial;
  const name = `${workflow} #${trial.trial}`;
  const start = `    <testcase classname="${escapeXml(agent)}" name="${escapeXml(name)}" time="${seconds}"`;
  const output = `<system-out>${escapeXml(`The agent's output is in ${outputOf(trial)}`)}</system-out>`;
  if (outcome === 'passed') return `${start}>${output}</testcase>`;
  const tag = isApart(outcome) ? 'error' : 'failure';
  const details = escapeXml(trial.findings.map(({ kind, message }) => `${kind}: ${message}`).join('\n'));
  return `${start}><${tag} type="${outcome}" message="${escapeXml(explain(trial))}">${details}</${tag}>${output}</testcase>`;
}

/** XML has no way to write most control characters, not even as references. */
function escapeXml(text: string): string {
  return text
    .replace(/(?![\t\n\r])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')
    .replace(/[<>&"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`);
}
