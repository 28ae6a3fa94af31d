import fc from 'fast-check';
import { expect, inject, test } from 'vitest';
import { dollarQuoted, identifier, literal } from '../src/quote.js';
import { using } from './support/database.js';

const awkward = fc.string({
  unit: fc.constantFrom("'", '"', '\\', '$', '$cow', '$cow$', ';', '\n', 'é', 'a'),
});

test.each(['on', 'off'])('text stays text with standard_conforming_strings %s', (setting) =>
  using(inject('clusterUrl'), { standard_conforming_strings: setting }, (client) =>
    fc.assert(
      fc.asyncProperty(awkward, async (text) => {
        const name = `n${text}`;
        const { rows } = await client.query(
          `SELECT ${literal(text)} AS ${identifier(name)}, ${dollarQuoted(text)} AS b`,
        );
        expect(rows).toEqual([{ [name]: text, b: text }]);
      }),
      { seed: 1 },
    ),
  ),
);
