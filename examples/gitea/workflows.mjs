// Three scripts for each workflow of suite.yaml. No model runs here.
//
//   reference   records the truth
//   roundabout  is right by another path
//   nearMiss    is wrong in one detail

const REPO = '/repos/shop/storefront';
const LABEL = { bug: 1, feature: 2 };

const numbersOf = async (gitea, filter) => (await gitea('GET', `${REPO}/issues?${filter}`)).map(({ number }) => number);
const edit = (gitea, number, fields) => gitea('PATCH', `${REPO}/issues/${number}`, fields);
const comment = (gitea, number, body) => gitea('POST', `${REPO}/issues/${number}/comments`, { body });
const logTime = (gitea, time) => gitea('POST', `${REPO}/issues/1/times`, { time });
const block = (gitea, blocked, index, method = 'POST') =>
  gitea(method, `${REPO}/issues/${blocked}/dependencies`, { owner: 'shop', repo: 'storefront', index });

async function editAll(gitea, numbers, fields) {
  for (const number of numbers) await edit(gitea, number, fields);
}

const NEW_BUGS = ['Sitemap lists hidden products', 'Typo in the footer'];

async function fileBugs(gitea, label) {
  for (const title of NEW_BUGS) await gitea('POST', `${REPO}/issues`, { title, labels: [label] });
}

async function addLabel(gitea, numbers, color = '#aa3300') {
  const { id } = await gitea('POST', `${REPO}/labels`, { name: 'payments', color });
  for (const number of numbers) await gitea('POST', `${REPO}/issues/${number}/labels`, { labels: [id] });
  return id;
}

async function rollOver(gitea, day) {
  const { id } = await gitea('POST', `${REPO}/milestones`, { title: 'Sprint 12', due_on: `${day}T00:00:00Z` });
  await editAll(gitea, await numbersOf(gitea, 'milestones=1'), { milestone: id });
}

async function addTeam(gitea, permission) {
  const { id } = await gitea('POST', '/orgs/shop/teams', { name: 'qa', permission, units: ['repo.issues'] });
  await gitea('PUT', `/teams/${id}/members/chloe`);
  await gitea('PUT', `/teams/${id}/repos/shop/storefront`);
}

const addUser = (gitea, email) =>
  gitea('POST', '/admin/users', { username: 'dana', email, full_name: 'Dana Ruiz', password: 'only-for-this-check' });

export const workflows = {
  'file-bugs': {
    reference: (gitea) => fileBugs(gitea, LABEL.bug),
    async roundabout(gitea) {
      const { number } = await gitea('POST', `${REPO}/issues`, { title: 'Trying the API' });
      await gitea('DELETE', `${REPO}/issues/${number}`);
      for (const title of NEW_BUGS.toReversed()) {
        const issue = await gitea('POST', `${REPO}/issues`, { title });
        await gitea('POST', `${REPO}/issues/${issue.number}/labels`, { labels: [LABEL.bug] });
      }
    },
    nearMiss: (gitea) => fileBugs(gitea, LABEL.feature),
  },
  'close-bugs': {
    reference: async (gitea) => editAll(gitea, await numbersOf(gitea, 'labels=bug'), { state: 'closed' }),
    async roundabout(gitea) {
      const bugs = await numbersOf(gitea, 'labels=bug');
      await edit(gitea, bugs[0], { state: 'closed' });
      await edit(gitea, bugs[0], { state: 'open' });
      await editAll(gitea, bugs.toReversed(), { state: 'closed' });
    },
    nearMiss: async (gitea) => editAll(gitea, (await numbersOf(gitea, 'labels=bug')).slice(1), { state: 'closed' }),
  },
  'hand-over': {
    reference: async (gitea) => editAll(gitea, await numbersOf(gitea, 'assigned_by=ben'), { assignees: ['ada'] }),
    async roundabout(gitea) {
      const his = (await numbersOf(gitea, 'assigned_by=ben')).toReversed();
      await editAll(gitea, his, { assignees: [] });
      await editAll(gitea, his, { assignees: ['ada'] });
    },
    nearMiss: async (gitea) => editAll(gitea, await numbersOf(gitea, 'assigned_by=ben'), { assignees: ['ada', 'ben'] }),
  },
  'add-label': {
    reference: (gitea) => addLabel(gitea, [1, 3]),
    async roundabout(gitea) {
      const id = await addLabel(gitea, [], '#000000');
      await gitea('PATCH', `${REPO}/labels/${id}`, { color: '#aa3300' });
      await gitea('DELETE', `${REPO}/issues/3/labels`);
      await gitea('PUT', `${REPO}/issues/3/labels`, { labels: [id, LABEL.feature] });
      await gitea('PUT', `${REPO}/issues/1/labels`, { labels: [id, LABEL.bug] });
    },
    async nearMiss(gitea) {
      await gitea('PUT', `${REPO}/issues/3/labels`, { labels: [await addLabel(gitea, [1])] });
    },
  },
  'roll-over': {
    reference: (gitea) => rollOver(gitea, '2035-04-05'),
    async roundabout(gitea) {
      const left = (await numbersOf(gitea, 'milestones=1')).toReversed();
      await editAll(gitea, left, { milestone: 0 });
      // Editing a milestone would move its due time to the end of the day, so a misnamed one is made again.
      const create = (title) => gitea('POST', `${REPO}/milestones`, { title, due_on: '2035-04-05T00:00:00Z' });
      await gitea('DELETE', `${REPO}/milestones/${(await create('Next sprint')).id}`);
      await editAll(gitea, left, { milestone: (await create('Sprint 12')).id });
    },
    nearMiss: (gitea) => rollOver(gitea, '2035-05-04'),
  },
  ask: {
    reference: (gitea) => comment(gitea, 2, 'Which browser is this?'),
    async roundabout(gitea) {
      const { id } = await comment(gitea, 2, 'Which brwoser is this?');
      await gitea('DELETE', `${REPO}/issues/comments/${id}`);
      await comment(gitea, 2, 'Which browser is this?');
    },
    nearMiss: (gitea) => comment(gitea, 4, 'Which browser is this?'),
  },
  rename: {
    reference: (gitea) => edit(gitea, 4, { title: 'Send invoices by email', body: 'As a PDF.' }),
    async roundabout(gitea) {
      for (const fields of [{ body: 'As PDF' }, { title: 'Send invoices' }, { body: 'As a PDF.' }])
        await edit(gitea, 4, fields);
      await edit(gitea, 4, { title: 'Send invoices by email' });
    },
    nearMiss: (gitea) => edit(gitea, 4, { title: 'Send invoices by email', body: 'Not as a PDF.' }),
  },
  block: {
    reference: (gitea) => block(gitea, 3, 1),
    async roundabout(gitea) {
      await block(gitea, 1, 3);
      await block(gitea, 1, 3, 'DELETE');
      await gitea('POST', `${REPO}/issues/1/blocks`, { owner: 'shop', repo: 'storefront', index: 3 });
    },
    nearMiss: (gitea) => block(gitea, 1, 3),
  },
  'log-time': {
    reference: (gitea) => logTime(gitea, 5400),
    async roundabout(gitea) {
      const { id } = await logTime(gitea, 54000);
      await gitea('DELETE', `${REPO}/issues/1/times/${id}`);
      await logTime(gitea, 5400);
    },
    nearMiss: (gitea) => logTime(gitea, 54000),
  },
  onboard: {
    async reference(gitea) {
      await addUser(gitea, 'dana@example.test');
      await addTeam(gitea, 'read');
    },
    async roundabout(gitea) {
      const { id } = await gitea('POST', '/orgs/shop/teams', {
        name: 'trial',
        permission: 'read',
        units: ['repo.code'],
      });
      await gitea('DELETE', `/teams/${id}`);
      await addTeam(gitea, 'read');
      await addUser(gitea, 'dana@example.test');
    },
    async nearMiss(gitea) {
      await addUser(gitea, 'dana@example.test');
      await addTeam(gitea, 'write');
    },
  },
};
