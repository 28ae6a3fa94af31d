// Scripted agents: no model runs here. Each takes a workflow and `call(tool, arguments)`, and returns its reply.

async function carryOut(call, calls) {
  for (const [tool, args] of calls) await call(tool, args);
}

const list = (call, { kind, filter }) => call('list', { kind, filter });
const writesFor = (workflow, rows, value = workflow.value) =>
  (workflow.any ? rows.slice(0, 1) : rows).flatMap((row) => workflow.writes(row, value));

async function actOn(call, workflow, rows) {
  await carryOut(call, writesFor(workflow, rows));
  return workflow.reply?.(rows);
}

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
    return actOn(call, workflow, await list(call, workflow.find));
  },

  /** Right by another path: tries something and takes it back, then works backwards, one field at a time. */
  async roundabout(workflow, call) {
    const { issue } = await call('create_issue', { project_id: 'storefront', subject: 'Trying the API' });
    await call('delete_issue', { id: issue.id });
    const rows = await list(call, workflow.find);
    const calls = writesFor(workflow, workflow.any ? rows.toReversed() : rows);
    for (const [tool, args] of calls.reverse()) await piecemeal(call, tool, args);
    return workflow.reply?.(rows);
  },

  /** Searches for the prompt's own words, and gives up if that finds nothing. */
  async literal(workflow, call) {
    const { kind, words } = workflow.find;
    return actOn(call, workflow, await call('search', { kind, words }));
  },

  /** Does the job, and then something that nobody asked for. */
  async overeager(workflow, call) {
    const reply = await agents.reference(workflow, call);
    await call('create_issue', { project_id: 'warehouse', subject: 'Follow up on the recent changes' });
    return reply;
  },

  /** Right on the day of seed.rb, and blind to every issue since. moving.mjs runs it. */
  async outdated(workflow, call) {
    const rows = await list(call, workflow.find);
    return actOn(
      call,
      workflow,
      rows.filter(({ created_on }) => created_on.startsWith('2024')),
    );
  },

  /** Writes a wrong value. Where there is no value to get wrong, it takes the wrong row. */
  async careless(workflow, call) {
    if (workflow.blunder) return carryOut(call, workflow.blunder.calls).then(() => workflow.blunder.reply);
    const rows = await list(call, workflow.find);
    if (workflow.slip !== undefined) return carryOut(call, writesFor(workflow, rows, workflow.slip));
    const all = await call('list', { kind: workflow.find.kind });
    const wrong = all.find((row) => !rows.some(({ id }) => id === row.id) && workflow.writes(row).length > 0);
    await carryOut(call, writesFor(workflow, [wrong, ...rows.slice(1)]));
  },
};
