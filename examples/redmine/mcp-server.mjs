// node mcp-server.mjs before|after: Redmine's tools as an MCP server on the standard streams.
// The search of "before" misleads: it promises to find issues, and looks only at their subjects.
import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { connect, toolsFor } from './tools.mjs';

const redmine = toolsFor(connect(process.env.APP_URL), process.argv[2]);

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
  assigned_to_id: { anyOf: [id, { const: '' }], description: "A user's id, or empty for nobody" },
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

/** Redmine's own records would fill a model's context. */
const KEPT =
  'issue time_entry relation membership id name subject firstname lastname status hours comments relations issue_id issue_to_id memberships project'.split(
    ' ',
  );

serveStdio(() => {
  const server = new McpServer({ name: 'redmine', version: '1' });
  for (const [name, [description, properties]] of Object.entries(DESCRIPTIONS)) {
    const required = name === 'search' ? ['kind', 'words'] : ['id'].filter((key) => key in properties);
    const inputSchema = fromJsonSchema({ type: 'object', properties, required });
    server.registerTool(name, { description, inputSchema }, async (input) => ({
      content: [{ type: 'text', text: JSON.stringify((await redmine[name](input)) ?? 'done', KEPT) }],
    }));
  }
  return server;
});
