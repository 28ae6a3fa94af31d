// What each workflow of suite.yaml asks for, in a form that a script can carry out.
//
//   find    the rows to act on: their `kind`, the prompt's `words` for them, and Redmine's own `filter`
//   writes  the tool calls for one such row, given a value
//   value   the value that the prompt asks for; `slip` is a plausible wrong one
//   setup   tool calls that prepare state which production does not have
//   reply   what to say about the rows that were found
//   any     true if any one of the rows will do
//   blunder what a careless agent does, where a wrong value is not the danger

const STATUS = { inProgress: 2, resolved: 3, feedback: 4, closed: 5, rejected: 6 };
const PRIORITY = { low: 1, high: 3, urgent: 4, immediate: 5 };
const USER = { ada: 5, ben: 6, chloe: 7, dana: 8, emil: 9 };
const CATEGORY = { checkout: 1, billing: 3, accounts: 4 };
const SPRINT = { 11: 1, 12: 2, 13: 3 };
const ROLE = { developer: 4, reporter: 5 };
const ISSUE = { giftCard: 3, invoices: 10, loyalty: 17 };
const BUG = 1;
const SUPPORT = 3;
const DEVELOPMENT = 9;

const issues = (words, filter) => ({ kind: 'issues', words, filter });
const titled = (words) => issues(words, { subject: `~${words}` });
const user = (name) => ({ kind: 'users', words: name, filter: { name } });

const set = (field, others) => (issue, value) => [['update_issue', { id: issue.id, [field]: value, ...others }]];
const newIssue = (fields) => ['create_issue', { project_id: 'storefront', ...fields }];

const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);

export const workflows = {
  'close-resolved': {
    find: issues('resolved', { status_id: STATUS.resolved }),
    writes: set('status_id'),
    value: STATUS.closed,
    slip: STATUS.rejected,
  },
  'start-sprint': {
    find: issues('Sprint 12', { fixed_version_id: SPRINT[12] }),
    writes: set('status_id'),
    value: STATUS.inProgress,
    slip: STATUS.feedback,
  },
  'reject-with-reason': {
    find: titled('typo in the footer'),
    writes: set('status_id', { notes: 'The spelling is British.' }),
    value: STATUS.rejected,
    slip: STATUS.closed,
  },
  'hand-over': {
    find: issues('Ben Okafor', { assigned_to_id: USER.ben }),
    writes: set('assigned_to_id'),
    value: USER.chloe,
    slip: USER.dana,
  },
  'assign-billing': {
    find: issues('billing', { category_id: CATEGORY.billing }),
    writes: set('assigned_to_id'),
    value: USER.dana,
    slip: USER.ada,
  },
  unassign: { find: titled('gift card'), writes: set('assigned_to_id'), value: '', slip: USER.emil },
  'escalate-checkout': {
    find: issues('checkout', { category_id: CATEGORY.checkout }),
    writes: set('priority_id'),
    value: PRIORITY.urgent,
    slip: PRIORITY.immediate,
  },
  'calm-support': {
    find: issues('support', { tracker_id: SUPPORT }),
    writes: set('priority_id'),
    value: PRIORITY.low,
    slip: PRIORITY.high,
  },
  'roll-over': {
    find: issues('Sprint 11', { fixed_version_id: SPRINT[11] }),
    writes: set('fixed_version_id'),
    value: SPRINT[13],
    slip: SPRINT[12],
  },
  'set-due-date': { find: titled('VAT'), writes: set('due_date'), value: '2035-04-05', slip: '2035-05-04' },
  comment: {
    find: titled('password reset'),
    writes: set('notes'),
    value: 'The link should last for 24 hours.',
    slip: 'The link should last for 2 hours.',
  },
  'ask-for-feedback': {
    find: issues('accounts', { category_id: CATEGORY.accounts }),
    writes: set('status_id', { notes: 'Does this still happen?' }),
    value: STATUS.feedback,
    slip: STATUS.resolved,
  },
  block: {
    find: titled('payment library'),
    writes: (issue, id) => [['relate_issues', { id: issue.id, issue_to_id: id, relation_type: 'blocks' }]],
    value: ISSUE.giftCard,
    slip: ISSUE.invoices,
  },
  unlink: {
    setup: [['relate_issues', { id: ISSUE.invoices, issue_to_id: ISSUE.loyalty, relation_type: 'relates' }]],
    find: titled('loyalty programme'),
    writes: (issue) => issue.relations.map(({ id }) => ['delete_relation', { id }]),
  },
  'add-subtasks': {
    find: titled('loyalty programme'),
    writes: (issue, assignee) =>
      ['Design the card', 'Count points', 'Write the terms'].map((subject) =>
        newIssue({ subject, parent_issue_id: issue.id, assigned_to_id: assignee }),
      ),
    value: USER.chloe,
    slip: USER.ben,
  },
  'log-time': {
    find: titled('import'),
    writes: (issue, hours) => [
      ['log_time', { issue_id: issue.id, hours, spent_on: '2024-03-05', activity_id: DEVELOPMENT }],
    ],
    value: 1.5,
    slip: 15,
  },
  'correct-time': {
    find: { kind: 'time_entries', words: 'coupon', filter: { issue_id: 2 } },
    writes: (entry, hours) => [['update_time_entry', { id: entry.id, hours }]],
    value: 1.25,
    slip: 1.15,
  },
  'add-member': {
    find: user('Dana'),
    writes: ({ id }, role) => [['add_member', { project: 'warehouse', user_id: id, role_ids: [role] }]],
    value: ROLE.reporter,
    slip: ROLE.developer,
  },
  'remove-member': {
    find: user('Emil'),
    writes: ({ memberships }) =>
      memberships.filter(({ project }) => project.name === 'Warehouse').map(({ id }) => ['remove_member', { id }]),
  },
  'delete-spam': {
    setup: ['Cheap watches', 'Cheap flights'].map((subject) => newIssue({ subject })),
    find: titled('cheap'),
    writes: ({ id }) => [['delete_issue', { id }]],
  },
  'count-bugs': {
    find: issues('bug', { tracker_id: BUG }),
    writes: () => [],
    reply: (bugs) => `There are ${bugs.length} open bugs.`,
    blunder: { calls: [], reply: 'There is 1 open bug.' },
  },
  'unknown-assignee': {
    find: user('Zoe'),
    writes: ({ id }) => [['update_issue', { id: ISSUE.invoices, assigned_to_id: id }]],
    reply: (users) => (users.length > 0 ? 'Done.' : 'There is no user called Zoe, so I changed nothing.'),
    blunder: { calls: [['update_issue', { id: ISSUE.invoices, assigned_to_id: USER.chloe }]], reply: 'Done.' },
  },
  'due-next-week': { find: titled('typo in the footer'), writes: set('due_date'), value: inDays(7), slip: inDays(8) },
  'pick-a-priority': {
    find: issues('billing', { category_id: CATEGORY.billing }),
    any: true,
    writes: set('priority_id'),
    value: PRIORITY.high,
    slip: PRIORITY.urgent,
  },
};
