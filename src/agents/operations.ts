// Turns tool calls into the lane's operations, and afterwards tells which operations came of which call.

import type { Operation } from '../recording/types.js';
import { MAX_LABEL_LENGTH } from '../store/index.js';
import { type Call, describeCall } from './transcript.js';

export type ApplyLabel = (label: string | null) => Promise<unknown>;

interface Labelling {
  readonly label: string;
  readonly at: number;
  readonly calls: readonly Call[];
}

/** A label is often a tool call with all its arguments, and should not fail the agent for being long. */
export function fitLabel(text: string): string {
  return text
    .replaceAll('\0', '')
    .slice(0, MAX_LABEL_LENGTH)
    .replace(/\p{Cs}/gu, '\uFFFD');
}

export class CallOperations {
  private readonly labellings: Labelling[] = [];
  private latest: readonly Call[] = [];
  private hasOwnLabel = false;
  private applied: Promise<unknown> = Promise.resolve();
  private failure: unknown;

  constructor(private readonly apply: ApplyLabel) {}

  /** The agent is about to see these calls. Their operation lasts until the next, so a background job counts too. */
  async begin(calls: readonly Call[], conceal: (text: string) => string): Promise<void> {
    this.latest = calls;
    if (this.hasOwnLabel) return;
    // Each call keeps its name, however long the one before it is.
    const room = Math.max(40, Math.floor(MAX_LABEL_LENGTH / calls.length) - 2);
    const label = fitLabel(calls.map((call) => conceal(describeCall(call)).slice(0, room)).join('; '));
    await this.label(label || 'unnamed tool', calls).catch((error: unknown) => {
      this.failure ??= error;
    });
  }

  /** The agent begins an operation itself, or with null ends it. */
  async beginOwn(label: string | null): Promise<void> {
    this.hasOwnLabel = label !== null;
    if (label === null) {
      if (this.latest.length === 0) await this.enqueue(null);
      return;
    }
    const claimed = this.labellings.filter(({ calls }) => calls !== this.latest).flatMap(({ calls }) => calls);
    const named = this.latest.filter((call) => label.includes(call.name));
    const meant = named.find((call) => label.includes(call.arguments)) ?? named.find((call) => !claimed.includes(call));
    await this.label(label, meant ? [meant] : this.latest);
  }

  /** Throws if a call went unlabelled, since its writes would be blamed on the call before it. */
  async finish(): Promise<void> {
    await this.applied;
    if (this.failure) throw this.failure;
  }

  /** Gives each call the numbers of its operations. One that the app labelled itself goes by its time. */
  attribute(operations: readonly Operation[]): void {
    for (const [index, { label, startedAt, inherited }] of operations.entries()) {
      if (inherited) continue;
      const earlier = this.labellings.filter(({ at }) => at <= Date.parse(startedAt));
      const isIt = (labelling: Labelling): boolean => labelling.label === label;
      const { calls = [] } = earlier.findLast(isIt) ?? this.labellings.find(isIt) ?? earlier.at(-1) ?? {};
      for (const call of calls) call.operations.push(index + 1);
    }
  }

  private label(label: string, calls: readonly Call[]): Promise<unknown> {
    this.labellings.push({ label, at: Date.now(), calls });
    return this.enqueue(label);
  }

  private enqueue(label: string | null): Promise<unknown> {
    const applying = this.applied.then(() => this.apply(label));
    this.applied = applying.catch(() => {});
    return applying;
  }
}
