// Each file in cases/ is a schema and then cases, each headed `-- case: NAME`. A statement ends with a line that ends in
// a semicolon, and may have `-- params: JSON` or `-- stdin: JSON` before it. A name may end in `(from 17)`.

import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, describe, inject, test } from 'vitest';
import { using, value } from '../support/database.js';
import { expectSame, startTwinDatabases } from './twin-databases.js';

const folder = new URL('cases/', import.meta.url);
const serverVersion = await using(inject('clusterUrl'), {}, (client) => value(client, 'SHOW server_version_num'));

function statementsOf(body) {
  const statements = [{ text: '' }];
  for (const line of body.split('\n')) {
    const last = statements.at(-1);
    const [, directive, json] = /^-- (params|stdin): (.*)$/.exec(line) ?? [];
    if (directive) last[directive] = JSON.parse(json);
    else last.text = `${last.text}\n${line}`.trim();
    if (!directive && line.endsWith(';') && last.text.split('$$').length % 2 === 1) statements.push({ text: '' });
  }
  return statements.slice(0, -1);
}

describe.each(readdirSync(folder))('%s', (file) => {
  const [setup, ...cases] = readFileSync(new URL(file, folder), 'utf8').split(/^-- case: /m);
  let databases: Awaited<ReturnType<typeof startTwinDatabases>>;
  beforeAll(async () => {
    // A direct read would keep most of these queries away from the overlay.
    databases = await startTwinDatabases(setup, { directReads: false });
    return () => databases.stop();
  });

  for (const text of cases) {
    const [name] = text.split('\n', 1);
    const since = Number(/\(from (\d+)\)$/.exec(name)?.[1] ?? 0);
    test.runIf(serverVersion / 10000 >= since)(name, async () => {
      expectSame(await databases.run(statementsOf(text.slice(name.length))));
    });
  }
});
