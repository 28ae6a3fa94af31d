// Whether a text looks as if it was drawn at random.

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const SALTED_HASH = /^(\$\w+\$|pbkdf2|scrypt|argon2|bcrypt)\S{20,}$/;
/** A place where the kind of character changes, other than after the capital of a word. */
const SWITCH = /(?<=\d)[a-z]|(?<=[a-z])\d/gi;
const CASE_SWITCH = /(?<=[a-z])[A-Z](?![a-z]{3})/g;
const MAX_LENGTH = 4096;

/** 2 if it surely was, 1 if it may have been, and 0 if a person could have chosen it. */
export function randomness(text: string): 0 | 1 | 2 {
  if (text.length < 8 || text.length > MAX_LENGTH) return 0;
  if (UUID.test(text) || SALTED_HASH.test(text) || /^(\\x)?[\da-f]{24,}$|^\d{17,}$/i.test(text)) return 2;
  if (!/^[\w+/=.$:~-]+$/.test(text) || text.includes('://')) return 0;
  const words = text.split(/[-_./:]/).filter((piece) => /^[A-Z]?[a-z]{3,}$/.test(piece));
  const switches = (text.match(SWITCH)?.length ?? 0) + (text.match(CASE_SWITCH)?.length ?? 0);
  if (switches === 0 || (words.length > 1 && switches < 6)) return 0;
  return switches >= (text.length >= 16 ? 3 : 1 + text.length / 4) ? 2 : 1;
}

/** Two draws share little, whereas a mistyped value is much like the right one. */
export function areUnlike(first: string, second: string): boolean {
  let [start, end] = [0, 0];
  const shorter = Math.min(first.length, second.length);
  while (start < shorter && first[start] === second[start]) start++;
  while (end < shorter - start && first.at(-1 - end) === second.at(-1 - end)) end++;
  let differing = 0;
  for (let at = start; at < shorter - end; at++) if (first[at] !== second[at]) differing++;
  return differing >= Math.min(4, Math.ceil(shorter / 2 + 0.5));
}
