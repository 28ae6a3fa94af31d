import { expect, test } from 'vitest';
import { install } from '../../src/overlay/index.js';
import { createDatabase } from '../support/database.js';
import { buildEverything } from '../support/overlay.js';

// The snapshot shows a reviewer what a change to the generators does. `vitest -u` renews it.
test('the overlay of a small schema is as reviewed', async () => {
  const { url, drop } = await createDatabase(`
    CREATE TABLE issues (id serial PRIMARY KEY, title text NOT NULL UNIQUE, parent_id integer REFERENCES issues ON DELETE CASCADE)`);
  await install(url);
  const { blueprint } = (await buildEverything(url)).builder;
  await drop();
  const oids = new Map();
  const text = blueprint
    .withDependencies(blueprint.keys)
    .map(({ key, statements }) => `-- ${key}\n\n${statements.join(';\n\n')};\n`)
    .join('\n')
    .replace(/(?<=layout |false, ')-?\d+/g, '0')
    .replace(
      /(?<![\d'])(?!2147483648)\d{5,}(?![\d'])/g,
      (oid) => oids.get(oid) ?? oids.set(oid, 1001 + oids.size).get(oid),
    );
  await expect(text).toMatchFileSnapshot('generated-overlay.sql');
});
