import type { Condition } from '../types.js';
import { listSome, quoteValue } from '../wording.js';
import { type ExpectedValue, Reply } from './reply.js';

export interface ExpectedText {
  readonly contains?: string | readonly string[] | undefined;
  readonly not?: string | readonly string[] | undefined;
  readonly matches?: string | undefined;
}

/** All of the expected answer but its rubric. */
export function answerFaults(
  { contains = [], not = [], matches }: ExpectedText,
  values: readonly ExpectedValue[],
  reply: string,
): string[] {
  const said = new Reply(reply);
  const lacking = [
    ...values
      .filter((value) => !said.gives(value))
      .map(({ kind, text }) => (kind === 'boolean' ? (text === 't' ? 'yes' : 'no') : text)),
    ...[contains].flat().filter((phrase) => !said.says(phrase)),
  ];
  const unwanted = [not].flat().filter((phrase) => said.says(phrase));
  const quoted = (phrases: string[]): string => listSome(phrases.map(quoteValue), 5);
  return [
    ...(lacking.length > 0 ? [`does not give ${quoted(lacking)}`] : []),
    ...(unwanted.length > 0 ? [`says ${quoted(unwanted)}`] : []),
    ...(matches === undefined || new RegExp(matches, 'iu').test(reply.trim()) ? [] : [`does not match /${matches}/`]),
  ];
}

export function answerCondition(faults: readonly string[], reply: string): Condition {
  const said = reply.trim() === '' ? 'It was empty.' : `It was ${quoteValue(reply.trim())}.`;
  return { kind: 'wrong-answer', fault: faults.length > 0 ? `The reply ${faults.join(', and ')}. ${said}` : undefined };
}
