// The workflows that write must get the same replies from Redmine in a session as on a plain clone.
import { checkParity } from '../support/parity.mjs';
import { agents } from './agents.mjs';
import { connect, toolsFor } from './tools.mjs';
import { workflows } from './workflows.mjs';

const perform = (workflow) => async (redmine) => {
  const tools = toolsFor(redmine);
  for (const agent of [agents.setup, agents.reference]) await agent(workflow, (tool, args) => tools[tool](args));
};

async function readBack(redmine) {
  const { issues } = await redmine('GET', '/issues.json?status_id=*&include=relations&sort=updated_on:desc,id');
  for (const { id } of issues.filter(({ updated_on }) => !updated_on.startsWith('2024'))) {
    await redmine('GET', `/issues/${id}.json?include=journals,children,relations,watchers`);
  }
  await redmine('GET', '/time_entries.json?sort=id');
  await redmine('GET', '/projects/warehouse/memberships.json');
}

const writing = Object.entries(workflows).filter(([, { reply }]) => !reply);

await checkParity({
  suite: new URL('suite.yaml', import.meta.url),
  connect,
  workflows: Object.fromEntries(writing.map(([name, workflow]) => [name, perform(workflow)])),
  readBack,
});
