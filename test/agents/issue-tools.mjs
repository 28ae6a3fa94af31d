// An MCP server for the app of ../eval/app.ts. As a program it serves on its standard streams.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

export function issueTools(app) {
  const server = new McpServer({ name: 'issues', version: '1' }, { instructions: 'Issues have numbers.' });
  const tool = (name, statement) =>
    server.registerTool(
      name,
      { description: `Does ${name}`, inputSchema: z.object({ id: z.int() }) },
      async ({ id }) => {
        const response = await fetch(app, { method: 'POST', body: statement(id) });
        return { content: [{ type: 'text', text: await response.text() }], isError: !response.ok };
      },
    );
  tool('close_issue', (id) => `UPDATE issues SET state = 'closed' WHERE id = ${id}`);
  tool('issues.delete', (id) => `DELETE FROM issues WHERE id = ${id}`);
  tool('divide', (id) => `SELECT 1 / ${id}`);
  tool('wait', (id) => `SELECT pg_sleep(${id})`);
  tool('die', () => process.exit(1));
  return server;
}

if (process.argv[2] === 'stdio') serveStdio(() => issueTools(process.env.APP));
