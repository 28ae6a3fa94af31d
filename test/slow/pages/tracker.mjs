// An app with one form, which closes an issue with a comment.
import http from 'node:http';
import { text } from 'node:stream/consumers';
import pg from 'pg';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL }).on('error', () => {});
const FORM = `<form method="post"><label>Issue <input name="id"></label><label>Comment <input name="body"></label>
  <button>Close</button></form>`;

async function answer(request) {
  const form = new URLSearchParams(await text(request));
  if (request.method !== 'POST') return pool.query('SELECT FROM issues').then(() => FORM);
  await pool.query('UPDATE issues SET status_id = 5 WHERE id = $1', [form.get('id')]);
  await pool.query('INSERT INTO comments (issue_id, body) VALUES ($1, $2)', [form.get('id'), form.get('body')]);
  return 'Closed';
}

http
  .createServer(async (request, response) => {
    response.setHeader('content-type', 'text/html');
    response.end(await answer(request).catch(() => 'Sorry'));
  })
  .listen(process.env.PORT, process.env.HOST);
