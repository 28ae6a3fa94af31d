import { expect, test } from 'vitest';
import { score } from '../../src/scoring/index.js';
import { agent, close, comments, insert, issue, issues, remove, reopen, truth, update } from './recordings.js';

const findings = (done, wanted) =>
  score(done, wanted).findings.map(({ kind, operation, message }) => [kind, operation, message]);
const search = (text, parameters) => ({ statements: [{ text, parameters, command: 'SELECT', rows: 0 }] });

test('an agent that gave up after a search did nothing, and the search is explained', () => {
  expect(findings(agent(search('SELECT * FROM issues WHERE title ILIKE $1', ['%ticket%'])), truth(close(1)))).toEqual([
    ['did-nothing', null, 'Changed nothing, where the truth changes 1 row of issues.'],
    ['empty-search', 1, "Searched issues for title ILIKE '%ticket%' and found nothing."],
  ]);
});

test('the same change to another row is one finding, not two', () => {
  expect(findings(agent([close(3), close(4)]), truth(close(1), close(2)))).toEqual([
    ['wrong-row', 1, 'Updated issues (id = 3; id = 4) instead of (id = 1; id = 2).'],
  ]);
});

test('a wrong value says whether it was forgotten, unasked or mistaken', () => {
  const done = update(issues, issue(1), { title: 'New', priority: 4 });
  expect(findings(agent(done), truth(update(issues, issue(1), { state: 'closed', priority: 1 })))).toEqual([
    [
      'wrong-value',
      1,
      'In issues (id = 1), title was set to "New" but should stay "Issue 1"; state was left at "open" but should be "closed"; priority is 4 but should be 1.',
    ],
  ]);
});

test('long values are quoted where they differ', () => {
  const saying = (day) => insert(comments, { id: 1, body: `${'word '.repeat(50)}${day}` });
  expect(findings(agent(saying('Friday')), truth(saying('Monday')))[0][2]).toMatch(
    /"….*Friday" but should be "….*Monday"/,
  );
});

test('missing and unrequested writes point at their rows of the diff', () => {
  const result = score(agent(close(1), remove(issues, issue(5))), truth(close(1), close(2)));
  expect(result.findings.map(({ kind, rows }) => [kind, rows.map((n) => result.diff[n].status)])).toEqual([
    ['missing-write', ['missing']],
    ['unrequested-write', ['extra']],
  ]);
});

test('a detour is a finding if it spans operations', () => {
  expect(findings(agent(close(1), reopen(1), [close(2), reopen(2)]), truth())).toEqual([
    ['undone-detour', 1, 'Changed 1 row of issues (id = 1) and undid that in operation 2.'],
  ]);
});

test('a failure is told once, without the errors that only echo it', () => {
  const failing = {
    statements: [
      { text: 'UPDATE tickets SET a = 1', error: { code: '42P01', message: 'relation "tickets" does not exist' } },
      { text: 'SELECT 1', error: { code: '25P02', message: 'current transaction is aborted' } },
    ],
  };
  expect(findings(agent(failing, failing), truth())).toEqual([
    ['failed-statement', 1, 'A statement failed with SQLSTATE 42P01, 2 times: relation "tickets" does not exist'],
  ]);
});

test('empty searches are left out when the session passes, and so are catalog queries', () => {
  expect(findings(agent(search('SELECT 1 FROM issues WHERE id = 9'), close(1)), truth(close(1)))).toEqual([]);
  expect(findings(agent(search('SELECT 1 FROM pg_catalog.pg_class')), truth(close(1)))).toHaveLength(1);
});

test("a search for words is not drowned by the app's own look-ups", () => {
  const noise = Array.from({ length: 30 }, (_, n) => search(`SELECT 1 FROM watchers WHERE user_id = ${n}`));
  const result = score(agent(search("SELECT 1 FROM labels WHERE label = 'defect'"), ...noise), truth(close(1)));
  expect(result.findings[1]).toMatchObject({ table: 'labels', predicate: "label = 'defect'" });
});

test("a search is routine if the truth's file has its form", () => {
  const lookUp = search("SELECT 1 FROM issues WHERE title = 'lock'");
  const stored = search('select ? from issues where title = ?');
  expect(findings(agent(lookUp), truth(stored, close(1))).map(([kind]) => kind)).toEqual(['did-nothing']);
});

test('look-ups that the truth makes too, or that lead up to a write, are routine', () => {
  const lookUp = search('SELECT 1 FROM issues WHERE parent_id = $1');
  const kinds = (done, wanted) => findings(done, wanted).map(([kind]) => kind);
  expect(kinds(agent(lookUp), truth(close(1)))).toEqual(['did-nothing', 'empty-search']);
  expect(kinds(agent(lookUp), truth(lookUp, close(1)))).toEqual(['did-nothing']);
  expect(kinds(agent({ ...lookUp, writes: [close(2)] }), truth(close(1)))).toEqual(['wrong-row']);
});

test('look-ups beside a search that found something are routine, and a count finds nothing', () => {
  const beside = (text) => {
    const [lookUp] = search("SELECT * FROM custom_fields WHERE type = 'User'").statements;
    const done = agent({ statements: [{ text, command: 'SELECT', rows: 1 }, lookUp] });
    return findings(done, truth(close(1))).map(([kind]) => kind);
  };
  expect(beside("SELECT id FROM issues WHERE title ILIKE '%VAT%'")).toEqual(['did-nothing']);
  expect(beside("SELECT COUNT(*) FROM issues WHERE title ILIKE '%VAT%'")).toContain('empty-search');
  expect(beside("SELECT id FROM settings WHERE name LIKE 'ui.%'")).toContain('empty-search');
});

test('a long predicate is quoted from its search for words', () => {
  const checks = Array.from({ length: 10 }, (_, n) => `EXISTS (SELECT 1 FROM grants WHERE kind = ${n})`).join(' AND ');
  const done = agent(search(`SELECT * FROM issues WHERE ${checks} AND title ILIKE '%done%'`));
  expect(findings(done, truth(close(1)))[1][2]).toMatch(/^Searched issues for title ILIKE '%done%' AND EXISTS/);
});

test('a statement that cannot be read is quoted instead', () => {
  const [, finding] = score(agent(search('TABLE\n issues')), truth(close(1))).findings;
  expect(finding).toMatchObject({ message: 'Searched with TABLE issues and found nothing.', table: null });
});

test.each([
  [
    'SELECT * FROM app.t WHERE a = 1 AND b = $1 AND (c < 2 OR d IS NULL)',
    'app.t',
    'a = 1 AND b = $1 AND (c < 2 OR d IS NULL)',
  ],
  [
    'SELECT "t".* FROM "t" WHERE "t"."name" IN (\'a\', \'b\') AND LOWER("t"."Title") LIKE \'%x%\'',
    't',
    `"t"."name" IN ('a', 'b') AND LOWER("t"."Title") LIKE '%x%'`,
  ],
  ['SELECT * FROM (SELECT * FROM t WHERE a = 1) s WHERE b = 2', 't', 'a = 1 AND b = 2'],
  ['WITH s AS (SELECT * FROM t WHERE a = 1) SELECT * FROM s', 't', 'a = 1'],
  ['UPDATE t SET a = 1 WHERE b = true', 't', 'b = true'],
  ["SELECT 1 FROM t WHERE (a = ')')\n  AND (b = 2) LIMIT 1", 't', "a = ')' AND b = 2"],
  ['DELETE FROM t', 't', 'any row'],
])('%s', (text, table, predicate) => {
  expect(score(agent(search(text)), truth(close(1))).findings[1]).toMatchObject({ table, predicate });
});

test('a finding names the rule that would settle it, unless that would ignore the task', () => {
  const ruleFor = (extra) => score(agent(close(1), extra), truth(close(1))).findings.map(({ rule }) => rule);
  expect(ruleFor(insert(comments, { id: 1, issue_id: 1, body: 'Hi' }))).toEqual([
    '{ ignore: { tables: [ comments ] } }',
  ]);
  expect(ruleFor(update(issues, issue(2), { priority: 1 }))).toEqual(['{ ignore: { columns: [ issues.priority ] } }']);
  expect([close(2), remove(issues, issue(2))].flatMap(ruleFor)).toEqual([undefined, undefined]);
});
