import { createParser } from 'eventsource-parser';
import { sum } from '../../collections.js';
import { shorten } from '../../scoring/wording.js';
import { faultOf } from '../faults.js';
import { isObject, objectOf, parseJson, stringOf } from '../json.js';
import { type Call, describeCall, NO_TOKENS, type Reply } from '../transcript.js';
import { type Api, type Draft, type DraftCall, errorOf, isOutage, type Question } from './api.js';

const CHARACTERS_PER_TOKEN = 4;
const MAX_ERROR_LENGTH = 2000;

export interface Asked {
  readonly api: Api;
  readonly question: Question;
  /** The request's body. */
  readonly text: string;
  /** Its place in the transcript, which the exchange fills. */
  readonly reply: Reply;
  /** Gets all of the reply's calls so far, whenever one more is complete. The agent sees that one only afterwards. */
  onCalls(calls: readonly Call[]): Promise<void>;
  onEnd(): void;
}

/** Reads the answer to one request as it arrives. */
export class Exchange {
  private readonly draft: Draft = { text: '', calls: [], open: new Map() };
  private readonly taken = new Set<DraftCall>();
  private readonly started = performance.now();
  private readonly events = createParser({
    onEvent: ({ data }) => {
      if (data === '[DONE]') this.completeCalls();
      else this.asked.api.readEvent(objectOf(parseJson(data)), this.draft);
    },
  });
  private status = 0;
  private isStream = false;
  private body = '';

  constructor(private readonly asked: Asked) {}

  begin(status: number, contentType: string): void {
    this.status = status;
    this.isStream = status < 300 && contentType.includes('text/event-stream');
  }

  async read(text: string): Promise<void> {
    if (this.isStream) this.events.feed(text);
    else {
      this.body += text;
      const whole = this.status < 300 && text.trimEnd().endsWith('}') && parseJson(this.body);
      if (!isObject(whole)) return;
      this.asked.api.readReply(whole, this.draft);
      this.completeCalls();
    }
    await this.takeCalls();
  }

  /** The server has sent everything. */
  async end(): Promise<void> {
    if (this.isStream) this.events.feed('\n\n');
    if (this.status >= 400) {
      const reason = errorOf(objectOf(parseJson(this.body)).error)?.message ?? stringOf(this.body).trim();
      const message = `status ${this.status}${reason && `: ${shorten(reason, MAX_ERROR_LENGTH)}`}`;
      this.draft.error = { message, isOutage: isOutage(this.status) };
    }
    if (!this.draft.error) this.completeCalls();
    await this.takeCalls();
    this.account();
    this.asked.onEnd();
  }

  /** The server could not be reached, or broke off. */
  fail(message: string): void {
    this.draft.error = { message, isOutage: true };
    this.account();
    this.asked.onEnd();
  }

  /** The agent hung up, which some do at a stream's last event. */
  abandon(): void {
    this.account();
    if (this.status > 0 && this.status < 300) this.asked.onEnd();
  }

  private completeCalls(): void {
    for (const call of this.draft.calls) call.isComplete = true;
  }

  private async takeCalls(): Promise<void> {
    const { reply, question, onCalls } = this.asked;
    const fresh = this.draft.calls.filter((call) => call.isComplete && !this.taken.has(call));
    for (const call of fresh) {
      this.taken.add(call);
      const fault = call.isVendors ? null : faultOf(call, question);
      reply.calls.push({
        id: call.id,
        name: call.name,
        arguments: call.arguments,
        fault,
        result: null,
        operations: [],
      });
    }
    if (fresh.length > 0) await onCalls([...reply.calls]);
  }

  private account(): void {
    const { text, calls, tokens, error = null } = this.draft;
    const { reply } = this.asked;
    Object.assign(reply, { text, error, seconds: Math.round(performance.now() - this.started) / 1000 });
    const written = text.length + sum(calls.map((call) => describeCall(call).length));
    if (tokens) reply.tokens = tokens;
    else if (written > 0) {
      // An image's size says little about its tokens.
      const read = this.asked.text.replace(/;base64,[^"]*/g, '').length;
      const estimate = (characters: number): number => Math.ceil(characters / CHARACTERS_PER_TOKEN);
      reply.tokens = { ...NO_TOKENS, inputTokens: estimate(read), outputTokens: estimate(written) };
      reply.estimated = true;
    }
  }
}
