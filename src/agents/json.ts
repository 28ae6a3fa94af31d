// Servers that imitate an API leave parts out and bend others, so each part is read on its own and may be absent.

export type Json = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const objectOf = (value: unknown): Json => (isObject(value) ? value : {});
export const objectsOf = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isObject) : []);
export const stringOf = (value: unknown): string => (typeof value === 'string' ? value : '');
export const numberOf = (value: unknown): number => (Number.isFinite(value) ? (value as number) : 0);

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Content is a text or a list of parts. A part that is no text, such as an image, is only named. */
export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return isObject(content) ? JSON.stringify(content) : stringOf(content);
  return objectsOf(content)
    .map((part) => stringOf(part.text ?? part.refusal ?? `[${stringOf(part.type)}]`))
    .join('\n');
}
