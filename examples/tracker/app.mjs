// A small issue tracker. It knows nothing of cowproxy: its settings are DATABASE_URL, HOST and PORT.

import http from 'node:http';
import { json } from 'node:stream/consumers';
import pg from 'pg';

const { DATABASE_URL, HOST = '127.0.0.1', PORT = '3000' } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL });
pool.on('error', (error) => console.error(`lost an idle connection: ${error.message}`));

const all = async (text, ...values) => (await pool.query(text, values)).rows;
const one = async (text, ...values) => (await all(text, ...values))[0];

function searchIssues({ query }) {
  const columns = Object.entries({ project: 'projects.name', kind: 'kind', state: 'state' });
  const filters = columns.filter(([name]) => query.has(name));
  const where = filters.map(([, column], index) => `${column} = $${index + 1}`).join(' AND ') || 'true';
  return all(
    `SELECT issues.* FROM issues JOIN projects ON projects.id = project_id WHERE ${where} ORDER BY issues.id`,
    ...filters.map(([name]) => query.get(name)),
  );
}

function updateIssues(ids, { state, priority }) {
  return all(
    `UPDATE issues SET state = coalesce($2, state), priority = coalesce($3, priority), updated_at = now()
     WHERE id = ANY ($1) RETURNING *`,
    ids,
    state,
    priority,
  );
}

const routes = {
  'GET /issues': searchIssues,
  'POST /issues': ({ body: { project, title, kind } }) =>
    one(
      'INSERT INTO issues (project_id, title, kind) SELECT id, $2, $3 FROM projects WHERE name = $1 RETURNING *',
      project,
      title,
      kind,
    ),
  'PATCH /issues': ({ body }) => updateIssues(body.ids, body),
  'PATCH /issues/:id': async ({ id, body }) => (await updateIssues([id], body))[0],
  'DELETE /issues/:id': ({ id }) => one('DELETE FROM issues WHERE id = $1 RETURNING *', id),
  'GET /issues/:id/comments': ({ id }) => all('SELECT * FROM comments WHERE issue_id = $1 ORDER BY created_at', id),
  'POST /issues/:id/comments': ({ id, body }) =>
    one('INSERT INTO comments (issue_id, body) VALUES ($1, $2) RETURNING *', id, body.body),
};

async function answer(request) {
  const { pathname, searchParams: query } = new URL(request.url, 'http://tracker');
  const route = routes[`${request.method} ${pathname.replace(/\d+/, ':id')}`];
  const body = ['POST', 'PATCH'].includes(request.method) ? await json(request) : undefined;
  const result = await route?.({ id: /\d+/.exec(pathname)?.[0], query, body });
  return result ? [200, result] : [404, { error: 'not found' }];
}

// SQLSTATE classes 22 and 23 are bad values and broken constraints.
const failure = (error) => [
  error instanceof SyntaxError || /^2[23]/.test(error.code) ? 400 : 500,
  { error: error.message },
];

const server = http.createServer(async (request, response) => {
  const [status, body] = await answer(request).catch(failure);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
server.listen(Number(PORT), HOST, () => console.log(`listening at http://${HOST}:${server.address().port}`));
