import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { CowproxyError } from '../errors.js';

/** Reads a YAML file that a user wrote. Each error names `source` and the line. */
export function parseYaml<Schema extends z.ZodType>(
  text: string,
  schema: Schema,
  source: string,
  remedy: string,
): z.output<Schema> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const refuse = (problems: { offset: number; message: string }[]): CowproxyError => {
    const lines = problems.map(({ offset, message }) => `${source}:${lineCounter.linePos(offset).line}: ${message}`);
    return new CowproxyError('invalid', lines.join('\n'), remedy);
  };
  const [malformed] = document.errors;
  if (malformed) throw refuse([{ offset: malformed.pos[0], message: malformed.message }]);

  let data: unknown;
  try {
    data = document.toJS() ?? {};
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
