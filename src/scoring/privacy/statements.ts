// Takes the secrets out of a statement. Some drivers put every value into its text, and a secret that was only looked
// up is in no row, so a value is also judged by the column that it meets.

import { literal } from '../../quote.js';
import type { Statement } from '../../recording/types.js';
import { UUID } from '../compare/randomness.js';
import { follows } from '../conventions.js';
import { fits } from '../rows/patterns.js';
import type { Rules } from '../rules.js';
import { type SqlToken, tokenize } from '../sql-tokens.js';
import { isDigest, secretDigest } from './digests.js';
import { namesSecret, type Secrets } from './secrets.js';

/** Words at which one condition or assignment ends and the next begins. */
const BOUNDARY = /^(select|from|where|and|or|set|on|join|values|returning|order|group|having|limit|offset|union)$/;

/** `alsoHidden` gives a digest for other values that an UPDATE must not show. */
export function concealStatement(
  statement: Statement,
  secrets: Secrets,
  alsoHidden?: ReadonlyMap<string, string>,
): Statement {
  const tokens = tokenize(statement.text);
  const sensitive = sensitiveValues(tokens, secrets.rules);
  const replaced = new Map<string, string>();
  const conceal = (value: string, isSensitive: boolean): string => {
    const isSecret = value !== '' && !isDigest(value) && (isSensitive || secrets.has(value) || looksLikeToken(value));
    const hidden = statement.command === 'UPDATE' ? alsoHidden?.get(value) : undefined;
    const concealed = isSecret ? secretDigest(value) : (hidden ?? secrets.concealText(value));
    if (concealed !== value) replaced.set(value, concealed);
    return concealed;
  };

  const text = tokens.map((token) => {
    if (token.kind !== 'string' && !(token.kind === 'number' && sensitive.has(token))) {
      return token.value === '' ? secrets.concealText(token.text) : token.text;
    }
    const concealed = conceal(token.value, sensitive.has(token));
    return concealed === token.value ? token.text : literal(concealed);
  });
  const sensitiveParameters = new Set([...sensitive].map((token) => token.text));
  const parameters = statement.parameters?.map(
    (value, n) => value && conceal(value, sensitiveParameters.has(`$${n + 1}`)),
  );
  const { error } = statement;
  const message = error?.message.replace(/"([^"]*)"/g, (_, quoted: string) => `"${replaced.get(quoted) ?? quoted}"`);
  return {
    ...statement,
    text: secrets.concealKnown(text.join('')),
    ...(parameters && { parameters }),
    ...(error && { error: { code: error.code, message: secrets.concealText(message ?? '') } }),
  };
}

/** One word with a long run of letters and digits, as tokens have. */
function looksLikeToken(value: string): boolean {
  if (!/^[\w+/=.-]{16,}$/.test(value) || UUID.test(value)) return false;
  return value.split(/[\W_]/).some((run) => run.length >= 12 && /(\d\D*){3}/.test(run) && /([a-z]\d*){3}/i.test(run));
}

function sensitiveValues(all: readonly SqlToken[], rules: Rules): Set<SqlToken> {
  const tokens = all.filter(({ kind, value }) => kind === 'string' || value !== '');
  const isName = ({ kind }: SqlToken): boolean => kind === 'word' || kind === 'name';
  const opensTable = (n: number): boolean => /^(from|join|into|update)$/.test(tokens[n]?.value ?? '');
  const tables = new Set(
    tokens.filter((_, n) => opensTable(n - 1) || (tokens[n - 1]?.value === '.' && opensTable(n - 3))),
  );
  const usesSecretTable = [...tables].some(({ value }) => follows('secretTable', value));
  const ruled = (patterns: readonly string[] | undefined, name: string): boolean =>
    (patterns ?? []).some((pattern) =>
      [...tables].some(({ value }) => fits(pattern.split('.').slice(-2).join('.'), [value, name])),
    );
  const isSecretColumn = (token: SqlToken, n: number): boolean => {
    const { value } = token;
    if (!isName(token) || tables.has(token) || tokens[n + 1]?.value === '.') return false;
    if (ruled(rules.notSecret, value)) return false;
    return namesSecret(value) || ruled(rules.secret, value) || (usesSecretTable && follows('secretInTable', value));
  };
  const secretColumns = new Set(tokens.filter(isSecretColumn));
  // A number beside `tokens` or `id` is a count or a key.
  const hasSecretNumbers = [...secretColumns].some(
    ({ value }) => follows('numericSecret', value) || ruled(rules.secret, value),
  );
  const isValue = ({ kind }: SqlToken): boolean =>
    kind === 'string' || kind === 'parameter' || (kind === 'number' && hasSecretNumbers);
  if (secretColumns.size === 0) return new Set();
  return new Set(
    [...besideSecrets(tokens, secretColumns), ...insertedIntoSecrets(tokens, secretColumns)].filter(isValue),
  );
}

/** The tokens of each condition or assignment that names a secret column. */
function besideSecrets(tokens: readonly SqlToken[], secretColumns: ReadonlySet<SqlToken>): SqlToken[] {
  const phrases: SqlToken[][] = [[]];
  let depth = 0;
  let secretDepth = Number.POSITIVE_INFINITY;
  for (const token of tokens) {
    const mark = token.kind === 'other' ? token.value : '';
    depth += Number(mark === '(' || mark === '[') - Number(mark === ')' || mark === ']');
    if (secretColumns.has(token) || secretDepth !== Number.POSITIVE_INFINITY)
      secretDepth = Math.min(secretDepth, depth);
    // The commas of a list or a call that follows the column end nothing.
    if ((mark === ',' && depth <= secretDepth) || (token.kind === 'word' && BOUNDARY.test(token.value))) {
      phrases.push([]);
      secretDepth = Number.POSITIVE_INFINITY;
    } else phrases.at(-1)?.push(token);
  }
  return phrases.filter((phrase) => phrase.some((token) => secretColumns.has(token))).flat();
}

/** The tokens at a secret column's place in VALUES, or all of a query that fills one. */
function insertedIntoSecrets(tokens: readonly SqlToken[], secretColumns: ReadonlySet<SqlToken>): SqlToken[] {
  const find = (value: string, from: number): number =>
    tokens.findIndex((token, n) => n > from && token.kind !== 'string' && token.value === value);
  const insert = find('insert', -1);
  const opening = find('(', insert);
  const closing = find(')', opening);
  const columns = tokens.slice(opening + 1, closing).filter(({ value }) => value !== ',');
  if (insert < 0 || !columns.some((column) => secretColumns.has(column))) return [];
  if (tokens[closing + 1]?.value !== 'values') return tokens.slice(closing);

  let [depth, place] = [0, 0];
  return tokens.slice(closing + 2).filter(({ kind, value }) => {
    const mark = kind === 'other' ? value : '';
    depth += Number(mark === '(' || mark === '[') - Number(mark === ')' || mark === ']');
    place = depth === 0 ? 0 : place + Number(mark === ',' && depth === 1);
    return depth > 0 && secretColumns.has(columns[place] as SqlToken);
  });
}
