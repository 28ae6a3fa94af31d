import { expect, test } from 'vitest';
import { faultOf, readsAsError } from '../../src/agents/faults.js';
import { callsOf, toolUses, withHints } from '../../src/agents/hints.js';
import { withCost } from '../../src/agents/usage.js';
import { summariseTools } from '../../src/eval/results/measures.js';

const schema = {
  type: 'object',
  properties: { id: { type: 'integer' }, state: { enum: ['open', 'closed'] } },
  required: ['id'],
};

test.each([
  ['{"id": 1}', schema, undefined],
  ['{"id": "one"}', schema, '"id" must be integer'],
  ['{"issue": 1}', schema, '"id" is missing; there is no parameter "issue"'],
  ['{"id": 1, "state": "done"}', schema, '"state" must be equal to one of the allowed values (open, closed)'],
  ['{"id": 1', schema, 'they are not JSON'],
  ['[]', schema, 'they must be object'],
  ['', { type: 'object' }, undefined],
  ['{"id": 1, "more": 2}', { ...schema, additionalProperties: true }, undefined],
  [
    '{"a": ["x"]}',
    { $schema: 'http://json-schema.org/draft-07/schema#', properties: { a: { items: [{ type: 'number' }] } } },
    '"a.0" must be number',
  ],
  ['{"a": {}}', { $defs: { schema }, properties: { a: { $ref: '#/$defs/schema' } } }, '"a.id" is missing'],
  ['{"a": 1}', { properties: { a: { $ref: '#/nowhere' } } }, undefined],
  ['free text', null, undefined],
])('the arguments %s are held to their schema', (written, parameters, reason) => {
  expect(faultOf({ name: 't', arguments: written }, { tools: [{ name: 't', parameters }] })?.reason).toBe(reason);
});

test('a tool is unknown only if the request lists all that there are', () => {
  const [call, tools] = [{ name: 'b', arguments: '{}' }, [{ name: 'a' }]];
  expect(faultOf(call, { tools })).toEqual({ kind: 'unknown-tool', reason: 'the tools are a' });
  expect([faultOf(call, { tools, hasOtherTools: true }), faultOf(call, { tools: [] })]).toEqual([null, null]);
});

test('a result reads as an error by its start or its fields, not by a mention', () => {
  const errors = [
    'Error: no',
    'ValueError: no',
    'An error occurred while running the tool.',
    '{"error": "no"}',
    '{"success": false}',
    '{"errors": ["no"]}',
    '"error: no"',
  ];
  const others = [
    'ok',
    'Error rate: 2%',
    'Error in checkout',
    '{"error": null}',
    '{"errors": []}',
    '[{"error": "a row"}]',
  ];
  expect([...errors, ...others].filter(readsAsError)).toEqual(errors);
});

/** Each step is a call with an operation of its own, if it has `statements` or `writes`. */
function hintsFor(steps, findings = []) {
  const calls = steps.map(({ name, input = '{}', result = 'ok' }, n) => {
    return {
      name,
      arguments: input,
      fault: null,
      result: { text: result, isError: readsAsError(result) },
      operations: [n + 1],
    };
  });
  const recording = {
    operations: steps.map(({ statements = [] }) => ({ statements })),
    writes: steps.flatMap(({ writes }, operation) => (writes ? [{ operation }] : [])),
  };
  return withHints({ findings }, calls, recording).map(({ kind, operation, message }) => [kind, operation, message]);
}

test('a change that found no target is a missed target, and a read that found none an error', () => {
  expect(
    hintsFor([
      { name: 'deleteProject', result: 'Error: 404' },
      { name: 'finish', statements: [{ command: 'UPDATE', rows: 0 }] },
      { name: 'get_change', result: 'Error: not found' },
      { name: 'delete_issue', result: 'Error: 403' },
      { name: 'list_issues', statements: [{ command: 'DELETE', rows: 0 }] },
      { name: 'update_issue', statements: [{ command: 'DELETE', rows: 0 }], writes: true },
    ]).map((hint) => hint.slice(0, 2)),
  ).toEqual([
    ['missed-target', 1],
    ['missed-target', 2],
    ['tool-error', 3],
    ['tool-error', 4],
  ]);
});

test('a call is repeated unless it checks a change or brings something new', () => {
  const [list, add] = [
    { name: 'list', input: '{"a":1,"b":2}' },
    { name: 'add', writes: true },
  ];
  expect(hintsFor([list, add, list, { name: 'next', result: '1' }, { name: 'next', result: '2' }])).toEqual([]);
  expect(hintsFor([list, { ...list, input: '{"b": 2, "a": 1}' }, list, add, { ...add, result: 'id 2' }])).toEqual([
    ['repeated-call', 2, 'Repeated list {"b": 2, "a": 1}, 2 times, with no other change in between.'],
    ['repeated-call', 5, 'Repeated add {}, with no other change in between.'],
  ]);
});

test('an empty search quotes its call', () => {
  expect(
    hintsFor(
      [{ name: 'search', input: '{"q":"done"}' }],
      [{ kind: 'empty-search', operation: 1, message: 'Found nothing.' }],
    ),
  ).toEqual([['empty-search', 1, 'Found nothing. The call was search {"q":"done"}.']]);
});

test('calls in one operation share its utility, and labels stand in for a transcript', () => {
  const call = (name, isError = false) => ({ name, operations: [1], result: { isError } });
  const findings = [{ kind: 'unrequested-write', operation: 1 }];
  const score = { operations: [{ number: 1, struct: -0.5 }], findings };
  const uses = toolUses([call('a'), call('b'), call('c', true)], score, true);
  expect(uses.map(({ errors, wrongWrites, utility }) => [errors, wrongWrites, utility])).toEqual([
    [0, 1, -0.25],
    [0, 1, -0.25],
    [1, 0, 0],
  ]);
  const operations = ['close_issue 17', null, 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'].map((label) => ({ label }));
  expect(toolUses(callsOf(undefined, { operations }), score, false)).toEqual([
    { tool: 'close_issue', calls: 1, errors: null, wrongWrites: 1, utility: -0.5 },
  ]);
});

test('a tool that wrote wrongly ranks as harmful, though nothing was right for it to spoil', () => {
  const use = (tool, errors, wrongWrites, utility) => ({ tool, calls: 4, errors, wrongWrites, utility });
  const tools = [use('right', 0, 0, 1), use('failing', 4, 0, 0), use('stray', 0, 3, 0), use('spoiling', 0, 1, -1)];
  expect(summariseTools([{ outcome: 'failed', tools }]).map(({ tool }) => tool)).toEqual([
    'spoiling',
    'stray',
    'failing',
    'right',
  ]);
});

test('a cost counts each kind of token, and needs a price for every model', () => {
  const tokens = { inputTokens: 1e6, cacheReadTokens: 5e5, cacheWriteTokens: 1e5, outputTokens: 2e6 };
  const usage = {
    models: [
      { model: 'a', ...tokens },
      { model: 'b', ...tokens },
    ],
  };
  const a = { input: 10, cacheRead: 1, cacheWrite: 20, output: 100 };
  expect(withCost(usage, { a, b: { input: 1, output: 0 } }).cost).toBeCloseTo(4 + 0.5 + 2 + 200 + 1);
  expect(withCost(usage, { a }).cost).toBeUndefined();
});
