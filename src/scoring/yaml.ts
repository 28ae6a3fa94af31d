import { type Document, isMap, isNode, isPair, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { CowproxyError } from '../errors.js';

/** Entries that are text as it was typed. YAML would make 1234 of `01234`, and cut `issue #17` short. */
const FREE_TEXT =
  /^(prompt|system|description|command|script|setup|probe|before|after|settle|database|ready|sql|checks|contains|matches|not|judge|text)$/;
const HOLDS_FREE_TEXT = /^(env|where)$/;

/** Reads a YAML file that a user wrote. Each error names `source` and the line. */
export function parseYaml<Schema extends z.ZodType>(
  saved: string,
  schema: Schema,
  source: string,
  remedy: string,
): z.output<Schema> {
  const text = saved.replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const options = { prettyErrors: false, merge: true, stringKeys: true };
  const document = parseDocument(text, { ...options, lineCounter });
  const refuse = (problems: { offset: number; message: string }[]): CowproxyError => {
    const lines = problems.map(({ offset, message }) => `${source}:${lineCounter.linePos(offset).line}: ${message}`);
    return new CowproxyError('invalid', lines.join('\n'), remedy);
  };
  const [malformed] = document.errors;
  const pasted = malformed || !isMap(document.contents) ? pastedMarks(text) : [];
  if (pasted.length > 0) throw refuse(pasted);
  if (malformed) throw refuse([{ offset: malformed.pos[0], message: malformed.message }]);

  const cutShort = textsCutShort(document, text);
  if (cutShort.length > 0) throw refuse(cutShort);

  let data: unknown;
  try {
    data = asTyped(document.toJS(), parseDocument(text, { ...options, schema: 'failsafe' }).toJS()) ?? {};
  } catch (error) {
    // YAML reads an unquoted glob such as *.id as an alias, and finds out only now that it is none.
    const message = `${(error as Error).message}. Put quotes around a value that starts with *`;
    throw refuse([{ offset: danglingAliasOffset(document), message }]);
  }
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  throw refuse(
    result.error.issues.map((issue) => ({
      offset: offsetOf(document, issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]] : issue.path),
      message: issue.path.length > 0 ? `${issue.path.join('.')}: ${issue.message}` : issue.message,
    })),
  );
}

/** What comes along when a file is copied from a web page or a chat. */
function pastedMarks(text: string): { offset: number; message: string }[] {
  const marks = [
    { offset: text.search(/^```/m), message: 'This line is a Markdown fence. Delete it, and the one that closes it' },
    { offset: text.search(/(?<=:|^ *-?)\u00a0/m), message: 'This line has a no-break space. Type a plain space there' },
  ];
  return marks.filter(({ offset }) => offset >= 0);
}

/** `typed` is the same document with every value as text. */
function asTyped(data: unknown, typed: unknown, key = '', parent = ''): unknown {
  if (Array.isArray(data)) return data.map((item, n) => asTyped(item, (typed as unknown[])[n], key, parent));
  if (data !== null && typeof data === 'object') {
    const members = typed as Record<string, unknown>;
    return Object.fromEntries(
      Object.entries(data).map(([name, member]) => [name, asTyped(member, members[name], name, key)]),
    );
  }
  const isText =
    typeof data === 'number' ? isFreeText(key, parent) || key === 'oneOf' : FREE_TEXT.test(key) && data !== null;
  return isText || (parent === 'env' && typeof typed === 'string') ? typed : data;
}

function isFreeText(key: string, parent: string): boolean {
  return FREE_TEXT.test(key) || HOLDS_FREE_TEXT.test(parent);
}

/** A comment opens with `#` and a space. `#17`, `# 17` and `#general` are meant as part of the text before them. */
function textsCutShort(document: Document, text: string): { offset: number; message: string }[] {
  const found: { offset: number; message: string }[] = [];
  const nameOf = (node: unknown): string => (isPair(node) && isScalar(node.key) ? String(node.key.value) : '');
  visit(document, {
    Scalar(place, { type, range }, ancestors) {
      if (place === 'key' || type !== 'PLAIN' || !range) return;
      const [offset, end] = range;
      const [parent, own] = [-2, -1].map((n) => nameOf(ancestors.filter(isPair).at(n))) as [string, string];
      const [, lost] = /^[ \t]*(#(?:[^\s#]| \d)[^\r\n]*)/.exec(text.slice(end, end + 80)) ?? [];
      if (!lost || !isFreeText(own, parent)) return;
      found.push({
        offset,
        message: `${own}: YAML would drop "${lost}" as a comment. Put quotes around the whole text`,
      });
    },
  });
  return found;
}

function danglingAliasOffset(document: Document): number {
  let offset = 0;
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return undefined;
      offset = alias.range?.[0] ?? 0;
      return visit.BREAK;
    },
  });
  return offset;
}

/** Where the entry at `path` starts, or its nearest ancestor if it is absent. */
function offsetOf(document: Document, path: readonly unknown[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}
