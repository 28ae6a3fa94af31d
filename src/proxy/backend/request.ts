import type { Effects, Plan } from '../../contract/plan.js';
import type { Statement, Value } from '../../recording/types.js';
import { positionInOriginal } from '../../rewrite/index.js';
import type { Frame } from '../../wire/frames.js';
import type { Binding } from '../binding/binding.js';
import type { Sql } from '../statements/source.js';

/** A FunctionCall is answered as a Query is. */
export type RequestKind = 'parse' | 'bind' | 'describe' | 'close' | 'execute' | 'sync' | 'query';

/**
 * Who sees the replies.
 * - `client`: it sent the message, and sees them all.
 * - `quiet`: sent on the client's behalf. It sees errors and results, but no acknowledgement.
 * - `script`: the Execute of one statement of the client's Query. It sees them all.
 * - `proxy`: the proxy's own business. An error ends the connection, since what follows relied on success.
 */
export type Audience = 'client' | 'quiet' | 'script' | 'proxy';

/** What the proxy took for done when it sent a message, until the server's answer settles it. */
export interface PendingChange {
  confirm(): void;
  undo(): void;
}

/** Is shown a request's descriptions, and its rows if they are for the proxy. */
export interface Listener {
  told(frame: Frame): void;
}

/** One of the client's statements on its way through the server. */
export interface Step {
  readonly sql: Sql;
  /** Absent if the statement goes to production as it was written. */
  readonly plan: Plan | undefined;
  readonly binding: Binding;
  /** For EXECUTE, this and `command` come from the statement that it runs. */
  readonly effects: Effects;
  readonly command: string | undefined;
  parameters?: readonly Value[] | undefined;
  /** Its record, which each further Execute of a suspended portal adds to. */
  record?: { -readonly [Key in keyof Statement]: Statement[Key] } | undefined;
}

/** What the server is sent for a step. */
export function sqlOf({ plan, sql }: Step): string {
  return plan?.sql ?? sql.text;
}

/** Maps an error position in `sqlOf(step)` to the text of the client's message. */
export function originalPosition({ plan, sql }: Step, position: number): number | undefined {
  if (plan?.refusal) return undefined;
  return sql.offset + (plan ? positionInOriginal(plan, sql.text, position) : position);
}

const NO_STEPS: readonly Step[] = [];

/** A message that the server will answer. */
export class Request {
  next: Request | undefined;
  /** It is answered by a ReadyForQuery. */
  readonly endsBatch: boolean;
  /** Which step the replies now belong to. At -1 they are those of a statement that the proxy put first. */
  index = 0;
  /** The current step's rows so far. */
  rows = 0;
  /** When the current step was sent, by `performance.now()`. */
  sentAt: number;
  listener: Listener | undefined;
  /** Maps an error position in the text that was sent to the text that the client wrote. */
  originalPosition: ((position: number) => number | undefined) | undefined;

  /** Only a Query has more than one step. A statement that was passed to production unread has none. */
  constructor(
    readonly kind: RequestKind,
    public audience: Audience = 'client',
    readonly steps: readonly Step[] = NO_STEPS,
    public change: PendingChange | undefined = undefined,
  ) {
    this.endsBatch = kind === 'sync' || kind === 'query';
    this.sentAt = steps.length > 0 ? performance.now() : 0;
  }

  /** It runs something of the client's that may take a while. */
  get mayWait(): boolean {
    if ((this.kind !== 'execute' && this.kind !== 'query') || this.audience === 'proxy') return false;
    return this.steps.length !== 1 || this.steps[0]?.effects.transaction !== 'begin';
  }

  get step(): Step | undefined {
    return this.steps[this.index];
  }
}
