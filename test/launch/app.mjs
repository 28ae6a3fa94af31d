// An app that runs whatever SQL is posted to it. GET /memory counts its own calls, as a cache would remember them.
import fs from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import pg from 'pg';

const { AT_BOOT, PIDS, PORT, HOST, OWN_URL, DATABASE_URL } = process.env;
if (PIDS) fs.appendFileSync(PIDS, `${process.pid}\n`);
const pool = new pg.Pool({ connectionString: OWN_URL ?? DATABASE_URL }).on('error', () => {});
const atBoot = (await pool.query(AT_BOOT ?? 'SELECT 1')).rows;
let calls = 0;

async function answer({ url, method }, body) {
  if (url === '/die') {
    console.error('out of memory');
    process.exit(9);
  }
  if (url === '/memory') return { calls: ++calls, atBoot, env: process.env };
  return method === 'POST' ? (await pool.query(body)).rows : 'ok';
}

http
  .createServer(async (request, response) => {
    const reply = await answer(request, await text(request)).catch(({ message }) => {
      response.statusCode = 500;
      return message;
    });
    response.end(JSON.stringify(reply));
  })
  .listen(PORT, HOST);
