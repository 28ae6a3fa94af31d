// The same tools, described for ../tool-calling-agent.
import { connect, toolsFor } from './tools.mjs';

const { REDMINE_URL, REDMINE_KEY, TOOL_SURFACE } = process.env;
const redmine = toolsFor(connect(REDMINE_URL, REDMINE_KEY), TOOL_SURFACE);

const id = { type: 'integer' };
const text = { type: 'string' };
const hours = { type: 'number' };
const date = { type: 'string', description: 'YYYY-MM-DD' };
const numbered = (description) => ({ type: 'integer', description });
const issue = {
  subject: text,
  status_id: numbered('1 New, 2 In Progress, 3 Resolved, 4 Feedback, 5 Closed, 6 Rejected'),
  priority_id: numbered('1 Low, 2 Normal, 3 High, 4 Urgent, 5 Immediate'),
  fixed_version_id: numbered('1 Sprint 11, 2 Sprint 12, 3 Sprint 13'),
  assigned_to_id: { type: 'string', description: "A user's id, or empty for nobody" },
  parent_issue_id: id,
  due_date: date,
};

const DESCRIPTIONS = {
  search: [
    'Find open issues, users or time entries',
    { kind: { enum: ['issues', 'users', 'time_entries'] }, words: text },
  ],
  create_issue: ['Create an issue', { project_id: { enum: ['storefront', 'warehouse'] }, ...issue }],
  update_issue: ['Change an issue, or comment on it with notes', { id, ...issue, notes: text }],
  delete_issue: ['Delete an issue', { id }],
  relate_issues: ['Link an issue to another', { id, issue_to_id: id, relation_type: { enum: ['relates', 'blocks'] } }],
  delete_relation: ['Remove a link between issues', { id }],
  log_time: ['Log time', { issue_id: id, hours, spent_on: date, activity_id: numbered('8 Design, 9 Development') }],
  update_time_entry: ['Change a time entry', { id, hours }],
  add_member: [
    'Add a user to a project',
    { project: text, user_id: id, role_ids: { type: 'array', items: numbered('3 Manager, 4 Developer, 5 Reporter') } },
  ],
  remove_member: ["End one of a user's memberships", { id }],
};

export const tools = Object.fromEntries(
  Object.entries(DESCRIPTIONS).map(([name, [description, properties]]) => [
    name,
    { description, parameters: { type: 'object', properties }, run: redmine[name] },
  ]),
);
