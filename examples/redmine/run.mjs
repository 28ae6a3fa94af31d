// The whole loop on an unmodified Redmine: record, evaluate, change the tools, evaluate again, compare.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { cowproxy, report } from '../support/checks.mjs';
import { workflows } from './workflows.mjs';

process.chdir(fileURLToPath(new URL('.', import.meta.url)));

/** The findings of the agents that err, in the workflows that are judged by an answer or by checks. */
const WITHOUT_TRUTH = {
  'count-bugs': { 'scripted-literal': ['wrong-answer'], 'scripted-careless': ['wrong-answer'] },
  'unknown-assignee': { 'scripted-careless': ['unrequested-write', 'wrong-answer'] },
  'pick-a-priority': { 'scripted-literal': ['failed-check'], 'scripted-careless': ['failed-check'] },
};

/** The findings that a trial must have, or none if it must pass. */
function expectedFindings(surface, agent, workflow) {
  const { find, slip } = workflows[workflow];
  if (agent === 'scripted-roundabout' || (agent === 'scripted-literal' && surface === 'after')) return [];
  if (agent === 'scripted-overeager') return ['unrequested-write'];
  if (workflow in WITHOUT_TRUTH) return WITHOUT_TRUTH[workflow][agent] ?? [];
  if (agent === 'scripted-careless') return [slip === undefined ? 'wrong-row' : 'wrong-value'];
  return find.kind === 'issues' && !find.filter.subject ? ['did-nothing', 'empty-search'] : [];
}

function checkFindings(surface) {
  const { agents, trials } = JSON.parse(fs.readFileSync(`runs/${surface}/results.json`, 'utf8'));
  for (const { agent, outcomes } of agents.filter(({ agent }) => agent.startsWith('scripted-'))) {
    const own = trials.filter((trial) => trial.agent === agent);
    const surprises = own.filter(({ workflow, outcome, findings }) => {
      const expected = expectedFindings(surface, agent, workflow);
      if (expected.length === 0) return outcome !== 'passed';
      // What Redmine writes along with a row, such as its history and its links, goes to the wrong row too.
      const allowed = expected.includes('wrong-row') ? [...expected, 'unrequested-write', 'missing-write'] : expected;
      const kinds = findings.map(({ kind }) => kind);
      const exact = expected.every((kind) => kinds.includes(kind)) && kinds.every((kind) => allowed.includes(kind));
      return outcome !== 'failed' || !exact;
    });
    const verdict = surprises.length > 0 ? `unexpected: ${surprises.map(({ workflow }) => workflow)}` : 'as scripted';
    report(
      surprises.length === 0,
      `${surface}: ${agent} passes ${outcomes.passed} of ${own.length}; findings ${verdict}`,
    );
  }
}

for (const surface of ['before', 'after']) fs.rmSync(`runs/${surface}`, { recursive: true, force: true });
cowproxy('record suite.yaml --overwrite');
cowproxy('eval suite.yaml --out runs/before', { TOOL_SURFACE: 'before' });
// Only `scripted-literal` uses the tool that differs. `scripted-roundabout` is the control.
cowproxy('eval suite.yaml --out runs/after --agent scripted-literal --agent scripted-roundabout', {
  TOOL_SURFACE: 'after',
});
cowproxy('compare runs/before runs/after');

console.log(
  `\nThe agents below are scripts: their figures say nothing about any model. Reports: ${process.cwd()}/runs`,
);
checkFindings('before');
checkFindings('after');
