import { CowproxyError } from '../errors.js';

const MAX_NAME_LENGTH = 200;
export const MAX_LABEL_LENGTH = 1000;

/** Any text will do that can be shown on one line and can be a segment of a URL's path. */
export function requireName(kind: 'session' | 'lane', name: string): void {
  const fault = nameFault(name);
  if (fault === undefined) return;
  throw new CowproxyError(
    'invalid',
    `the ${kind} name ${JSON.stringify(name.slice(0, 40))} ${fault}`,
    `Use 1 to ${MAX_NAME_LENGTH} printable characters, such as "trial-3".`,
  );
}

function nameFault(name: string): string | undefined {
  if (name === '') return 'is empty';
  if (name.length > MAX_NAME_LENGTH) return 'is too long';
  if (/[\p{Cc}\p{Cs}]/u.test(name)) return 'holds a control character';
  if (name !== name.trim()) return 'begins or ends with a space';
  if (name === '.' || name === '..') return 'cannot be part of a URL';
  return undefined;
}

export function requireLabel(label: string): void {
  if (label !== '' && label.length <= MAX_LABEL_LENGTH && !label.includes('\0')) return;
  throw new CowproxyError(
    'invalid',
    'the operation label is empty, too long or holds a NUL',
    `Use 1 to ${MAX_LABEL_LENGTH} characters, such as the name of the tool that was called.`,
  );
}

/** `trial-3@2` stands for the session `trial-3` as of its second operation. */
export function parseSnapshotName(name: string): { source: string; asOf: number } | undefined {
  const [, source, number] = /^(.+)@(\d+)$/.exec(name) ?? [];
  return source === undefined ? undefined : { source, asOf: Number(number) };
}
