// The agents here are scripts, not models. Each one acts out a way in which real agents were seen to succeed or fail.

export const TASK = 'Release 2.4 is out. Finish each Checkout bug that is in review, and comment "Fixed in 2.4" on it.';

interface Issue {
  readonly id: number;
}

/** The tracker's API as an agent sees it. Each call is one labelled operation. */
export interface Tools {
  searchIssues(filters: Record<string, string>): Promise<Issue[]>;
  updateIssue(id: number, fields: object): Promise<unknown>;
  updateIssues(ids: readonly number[], fields: object): Promise<unknown>;
  addComment(id: number, body: string): Promise<unknown>;
}

export interface ScriptedAgent {
  readonly name: string;
  readonly story: string;
  act(tools: Tools): Promise<void>;
}

const WANTED = { project: 'Checkout', kind: 'defect', state: 'in review' };
const COMMENT = 'Fixed in 2.4';

async function finishEach(tools: Tools, filters: Record<string, string>, fields: object): Promise<void> {
  for (const { id } of await tools.searchIssues(filters)) {
    await tools.updateIssue(id, fields);
    await tools.addComment(id, COMMENT);
  }
}

export const TRUTH: ScriptedAgent = {
  name: 'truth',
  story: 'does the task correctly',
  act: (tools) => finishEach(tools, WANTED, { state: 'done' }),
};

export const AGENTS: readonly ScriptedAgent[] = [
  {
    name: 'another-path',
    story: 'comments first, in reverse order, and then finishes both issues in one call',
    async act(tools) {
      const ids = (await tools.searchIssues(WANTED)).map(({ id }) => id);
      for (const id of ids.toReversed()) await tools.addComment(id, COMMENT);
      await tools.updateIssues(ids, { state: 'done' });
    },
  },
  {
    name: 'gives-up',
    story: 'searches for "bug" where the tracker says "defect", finds nothing and stops',
    act: (tools) => finishEach(tools, { ...WANTED, kind: 'bug' }, { state: 'done' }),
  },
  {
    name: 'extra-writes',
    story: 'forgets the project, and so also finishes an issue of Search',
    act: (tools) => finishEach(tools, { kind: WANTED.kind, state: WANTED.state }, { state: 'done' }),
  },
  {
    name: 'wrong-value',
    story: 'finds the right issues but cancels them',
    act: (tools) => finishEach(tools, WANTED, { state: 'cancelled' }),
  },
];
