// The mistakes in a trial's tool calls. They explain a verdict, and never change one.

import { groupBy, sum } from '../collections.js';
import type { Recording } from '../recording/types.js';
import { times } from '../scoring/findings/statements.js';
import type { Finding, FindingKind, Score } from '../scoring/types.js';
import { shorten } from '../scoring/wording.js';
import { isObject, parseJson } from './json.js';
import { type Call, describeCall, repliesOf, type Transcript } from './transcript.js';

const MAX_OF_A_KIND = 10;
const QUOTED_LENGTH = 200;

const WRONG_WRITES: readonly FindingKind[] = ['forbidden-write', 'wrong-row', 'wrong-value', 'unrequested-write'];

const CHANGING_VERB =
  /^(delete|remove|destroy|drop|purge|archive|update|edit|modify|patch|put|set|change|rename|move|close|reopen|assign|unassign|cancel|revoke|unlink|merge|disable|enable|add|attach|detach|relate|approve|reject|transfer|clear|reset|mark)$/;
const READING_VERB = /^(get|list|search|find|read|show|fetch|query|retrieve|count|check|view)$/;
const NOT_FOUND = /\b404\b|not[ _]?found|does ?n[o']t exist|DoesNotExist|could ?n[o']t find|no such (?!tool)/i;
/** A name and perhaps arguments, as in `close_issue 17`. */
const CALL_LABEL = /^(?![\da-f-]{32,})([A-Za-z_][\w.-]*)(?:$|[ (])/;

/** Without a transcript, the labels that the agent gave its operations are all that is known of its calls. */
export function callsOf(transcript: Transcript | undefined, { operations }: Recording): Call[] {
  const relayed = transcript ? repliesOf(transcript).flatMap(({ calls }) => calls) : [];
  if (relayed.length > 0) return relayed;
  return operations.flatMap(({ id, label, inherited }, index) => {
    const [, name] = CALL_LABEL.exec(label ?? '') ?? [];
    if (!name || !label || inherited) return [];
    return [
      { id, name, arguments: label.slice(name.length).trim(), fault: null, result: null, operations: [index + 1] },
    ];
  });
}

/** The score's findings, with the calls' own among them. */
export function withHints({ findings }: Score, calls: readonly Call[], recording: Recording): Finding[] {
  const writers = new Set(recording.writes.map(({ operation }) => operation + 1));
  const wrote = (call: Call): boolean => call.operations.some((number) => writers.has(number));
  const faulty = (kind: FindingKind): Call[] => calls.filter(({ fault }) => fault?.kind === kind);
  const missed = calls.filter((call) => !call.fault && !wrote(call) && missedItsTarget(call, recording));
  const failed = calls.filter((call) => !call.fault && call.result?.isError && !missed.includes(call));
  const searches = findings.filter(({ kind }) => kind === 'empty-search');
  return [
    ...findings.filter(({ kind }) => kind !== 'empty-search'),
    ...hints(
      'missed-target',
      missed,
      (call, often) =>
        `Called ${quote(call)}${often}, which would have changed or deleted its target had that existed.`,
    ),
    ...hints(
      'unknown-tool',
      faulty('unknown-tool'),
      (call, often) => `Called ${quote(call)}${often}, but ${call.fault?.reason}.`,
    ),
    ...hints(
      'bad-arguments',
      faulty('bad-arguments'),
      (call, often) => `The arguments of ${quote(call)} do not fit the tool${often}: ${call.fault?.reason}.`,
    ),
    ...hints(
      'tool-error',
      failed,
      (call, often) => `${quote(call)} failed${often}: ${oneLine(call.result?.text ?? '')}`,
    ),
    ...hints(
      'repeated-call',
      repeated(calls, wrote),
      (call, often) => `Repeated ${quote(call)}${often}, with no other change in between.`,
    ),
    ...searches.map((search) => withCause(search, calls)),
  ];
}

const oneLine = (text: string): string => shorten(text.trim().replace(/\s+/g, ' '), QUOTED_LENGTH);
const quote = (call: Call): string => oneLine(describeCall(call));

function hints(kind: FindingKind, calls: readonly Call[], describe: (call: Call, often: string) => string): Finding[] {
  return [...groupBy(calls, identityOf).values()].slice(0, MAX_OF_A_KIND).map((group) => {
    const [call] = group;
    return {
      kind,
      message: describe(call, times(group)),
      operation: call.operations[0] ?? null,
      table: null,
      rows: [],
    };
  });
}

/** The order of the arguments and the space between them make no difference. */
function identityOf({ name, arguments: written }: Call): string {
  const sorted = (_key: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return JSON.stringify([name, parseJson(written) ?? written], sorted);
}

function missedItsTarget({ name, result, operations }: Call, recording: Recording): boolean {
  const statements = operations.flatMap((number) => recording.operations[number - 1]?.statements ?? []);
  const words = name.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
  const verb = words.find((word) => CHANGING_VERB.test(word) || READING_VERB.test(word)) ?? '';
  if (READING_VERB.test(verb)) return false;
  const changes = statements.filter(({ command }) => command === 'UPDATE' || command === 'DELETE');
  if (changes.length > 0) return changes.every(({ rows }) => rows === 0);
  // An app looks the target up first, and writes nothing if it is not there.
  return verb !== '' && result?.isError === true && NOT_FOUND.test(result.text);
}

/** Reading again after a change is a check, and a call that gives something new each time is paging or polling. */
function repeated(calls: readonly Call[], wrote: (call: Call) => boolean): Call[] {
  const sinceChange = new Map<string, Call>();
  return calls.filter((call) => {
    const identity = identityOf(call);
    const earlier = sinceChange.get(identity);
    if (wrote(call)) sinceChange.clear();
    sinceChange.set(identity, call);
    return (
      earlier && (wrote(earlier) || (earlier.result && (call.result ?? earlier.result).text === earlier.result.text))
    );
  });
}

function withCause(search: Finding, calls: readonly Call[]): Finding {
  const causes = calls.filter(({ operations }) => operations.includes(search.operation ?? 0));
  if (causes.length === 0) return search;
  return { ...search, message: `${search.message} The call was ${oneLine(causes.map(describeCall).join('; '))}.` };
}

export interface ToolUse {
  readonly tool: string;
  readonly calls: number;
  /** Null if only labels were seen, which do not tell. */
  readonly errors: number | null;
  /** The calls that left a wrong write. Utility misses those that came before anything was right. */
  readonly wrongWrites: number;
  /** The sum of the calls' structural utilities. */
  readonly utility: number;
}

/** Calls that share an operation share its utility. Those that were seen not to run get none of it. */
export function toolUses(calls: readonly Call[], { operations, findings }: Score, isRelayed: boolean): ToolUse[] {
  const blamed = new Set(findings.filter(({ kind }) => WRONG_WRITES.includes(kind)).map(({ operation }) => operation));
  const wrong = new Set<Call>();
  const utilities = new Map<Call, number>();
  for (const { number, struct } of operations) {
    const sharing = calls.filter((call) => call.operations.includes(number));
    const sound = sharing.filter(({ fault, result }) => fault?.kind !== 'unknown-tool' && !result?.isError);
    const credited = sound.length > 0 ? sound : sharing;
    for (const call of credited) utilities.set(call, (utilities.get(call) ?? 0) + struct / credited.length);
    if (blamed.has(number)) for (const call of credited) wrong.add(call);
  }
  return [...groupBy(calls, ({ name }) => name)].map(([tool, own]) => ({
    tool: shorten(tool, QUOTED_LENGTH),
    calls: own.length,
    errors: isRelayed ? own.filter(({ fault, result }) => fault || result?.isError).length : null,
    wrongWrites: own.filter((call) => wrong.has(call)).length,
    utility: sum(own.map((call) => utilities.get(call) ?? 0)),
  }));
}
