// A statement that cowproxy refused left no row in the journal, yet on the real database it would have run.

import { groupBy } from '../collections.js';
import { isRefusal } from '../recording/refusal.js';
import type { Recording, Statement } from '../recording/types.js';
import { statementsOf } from './findings/statements.js';
import { tokenize } from './sql-tokens.js';
import type { RefusedStatement } from './types.js';

/** Statements that only read, unless a write is nested in them. */
const READS =
  /^(select|with|values|table|show|explain|declare|fetch|move|close|prepare|execute|deallocate|set|reset|discard|listen|unlisten|notify|lock|begin|start|commit|rollback|end|abort|savepoint|release|checkpoint|load|do|call|copy|)$/;
const NESTED_WRITE =
  /\b(insert into|(?<!for |key )update|delete from|merge into|truncate|drop|alter|create(?! temp)|grant|revoke|copy \S+ (\(.*\) )?from)\b/i;
const WRITING_FUNCTION =
  /^cannot call (setval|lo_(?!export)|lowrite|dblink_exec|pg_(terminate|cancel)_backend|pg_(create|drop)_|pg_file_)/;
const REFUSED_WRITE = /^cannot (INSERT|UPDATE|DELETE|TRUNCATE|write|change|run (SELECT INTO|CREATE|ALTER|DROP))\b/;
/** Not supported, or over a limit. After the other refusals a client tries again, or its session has ended. */
const FINAL = /^(0A|53|54|2200H)/;

/** Those of the agent's refusals that the truth lacks, each once. */
export function refusalsOf(agent: Recording, truth: Recording): RefusedStatement[] {
  const refused = (recording: Recording) => groupBy(statementsOf(recording).filter(isRefusal), statementForm);
  const inTruth = refused(truth);
  return [...refused(agent)].flatMap(([form, [first]]) => {
    const { operation, text, error } = first;
    return inTruth.has(form)
      ? []
      : { operation, statement: text, message: error?.message ?? '', wouldWrite: wouldWrite(first) };
  });
}

/** Without its values, which hold the keys and times of one session. */
export function statementForm({ text }: Pick<Statement, 'text'>): string {
  const tokens = tokenize(text).filter(({ value, kind }) => kind === 'string' || (value !== '' && value !== ';'));
  return tokens.map(({ kind, value }) => (/^(string|number|parameter)$/.test(kind) ? '?' : value)).join(' ');
}

/** The statements that would have changed rows, had they not failed. */
export function failedWrites(recording: Recording): Statement[] {
  const isWrite = ({ text }: Statement): boolean =>
    /^(insert|update|delete|merge|truncate)\b|^with\b.*\b(insert into|(?<!for |key )update|delete from)\b/.test(
      statementForm({ text }),
    );
  return statementsOf(recording).filter(
    (each) => each.error && (isWrite(each) || (isRefusal(each) && wouldWrite(each))),
  );
}

function wouldWrite({ text, error }: Statement): boolean {
  const { code = '', message = '' } = error ?? {};
  if (!FINAL.test(code)) return false;
  if (REFUSED_WRITE.test(message) || WRITING_FUNCTION.test(message) || /\bquota\b/.test(message)) return true;
  const tokens = tokenize(text);
  const command = tokens.find(({ kind }) => kind === 'word')?.value ?? '';
  if (!READS.test(command)) return true;
  if (command === 'explain' && !/\banaly[sz]e\b/i.test(text)) return false;
  // A block's dynamic SQL is in its strings.
  const words = tokens.map(({ kind, value }) =>
    kind === 'word' || kind === 'other' || command === 'do' ? value : '?',
  );
  return NESTED_WRITE.test(words.filter(Boolean).join(' ').replaceAll(' . ', '.'));
}
