// Scripted agents: no model runs here. Each takes a workflow and `call(tool, arguments)`.

async function carryOut(call, calls) {
  for (const [tool, args] of calls) await call(tool, args);
}

const list = (call, { kind, filter }) => call('list', { kind, filter });
const writesFor = (workflow, rows, value = workflow.value) => rows.flatMap((row) => workflow.writes(row, value));

/** The same change in several requests, where the API allows it. */
async function piecemeal(call, tool, args) {
  if (tool === 'create_issue') {
    const { project_id, subject, ...rest } = args;
    const { issue } = await call(tool, { project_id, subject });
    return piecemeal(call, 'update_issue', { id: issue.id, ...rest });
  }
  if (tool !== 'update_issue') return call(tool, args);
  const { id, ...fields } = args;
  for (const [field, value] of Object.entries(fields).reverse()) await call(tool, { id, [field]: value });
}

export const agents = {
  /** Prepares the state that a workflow starts from. */
  setup: (workflow, call) => carryOut(call, workflow.setup ?? []),

  /** Records the truths. */
  async reference(workflow, call) {
    await carryOut(call, writesFor(workflow, await list(call, workflow.find)));
  },

  /** Right by another path: tries something and takes it back, then works backwards, one field at a time. */
  async roundabout(workflow, call) {
    const { issue } = await call('create_issue', { project_id: 'storefront', subject: 'Trying the API' });
    await call('delete_issue', { id: issue.id });
    const calls = writesFor(workflow, await list(call, workflow.find));
    for (const [tool, args] of calls.reverse()) await piecemeal(call, tool, args);
  },

  /** Searches for the prompt's own words, and gives up if that finds nothing. */
  async literal(workflow, call) {
    const { kind, words } = workflow.find;
    await carryOut(call, writesFor(workflow, await call('search', { kind, words })));
  },

  /** Does the job, and then something that nobody asked for. */
  async overeager(workflow, call) {
    await agents.reference(workflow, call);
    await call('create_issue', { project_id: 'warehouse', subject: 'Follow up on the recent changes' });
  },

  /** Writes a wrong value. Where there is no value to get wrong, it takes the wrong row. */
  async careless(workflow, call) {
    const rows = await list(call, workflow.find);
    if (workflow.slip !== undefined) return carryOut(call, writesFor(workflow, rows, workflow.slip));
    const all = await call('list', { kind: workflow.find.kind });
    const wrong = all.find((row) => !rows.some(({ id }) => id === row.id) && workflow.writes(row).length > 0);
    await carryOut(call, writesFor(workflow, [wrong, ...rows.slice(1)]));
  },
};
