// A script behind the Chat Completions API, so that mcp.yaml runs with no key. It is no model.
// It searches for the prompt's own words, changes what it finds, and gives up if that is nothing.
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { parse } from 'yaml';
import { workflows } from './workflows.mjs';

const suite = parse(fs.readFileSync(new URL('mcp.yaml', import.meta.url), 'utf8'));
const byPrompt = new Map(Object.entries(suite.workflows).map(([name, { prompt }]) => [prompt, workflows[name]]));

function replyTo(messages) {
  const workflow = byPrompt.get(messages.find(({ role }) => role === 'user').content);
  const [found, ...changed] = messages.filter(({ role }) => role === 'tool');
  const calling = (calls) => ({
    tool_calls: calls.map(([name, input], n) => ({
      id: `call-${messages.length}-${n}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    })),
  });
  if (!workflow) return { content: 'My script has nothing for this prompt.' };
  if (!found) return calling([['search', { kind: workflow.find.kind, words: workflow.find.words }]]);
  if (changed.length > 0) return { content: 'Done.' };
  const rows = found.content.startsWith('[') ? JSON.parse(found.content) : [];
  if (rows.length === 0) return { content: 'I found nothing to change.' };
  return calling(rows.flatMap((row) => workflow.writes(row, workflow.value)));
}

http
  .createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end();
    const message = { role: 'assistant', ...replyTo((await json(request)).messages) };
    const choices = [{ index: 0, message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' }];
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ choices }));
  })
  .listen(Number(process.argv[2]), '127.0.0.1');
