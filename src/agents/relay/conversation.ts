import { readsAsError } from '../faults.js';
import { objectOf, parseJson, stringOf } from '../json.js';
import {
  type Call,
  NO_TOKENS,
  type OfferedTool,
  type Reply,
  repliesOf,
  TRANSCRIPT_VERSION,
  type Transcript,
} from '../transcript.js';
import type { Api, Question } from './api.js';
import { Exchange } from './exchange.js';

/** Makes one transcript of a trial's requests, each of which repeats the history. */
export class Conversation {
  /** The keys that the requests carried, which must be kept out of every file. */
  readonly keys = new Set<string>();
  /** Why the request that ended last failed, if it did. */
  lastError: Reply['error'] = null;
  private readonly messages: Transcript['messages'] = [];
  private readonly tools = new Map<string, OfferedTool>();
  /** How often each text has been in one request. */
  private readonly known = new Map<string, number>();

  constructor(private readonly onCalls: (calls: readonly Call[]) => Promise<void>) {}

  get transcript(): Transcript {
    return { version: TRANSCRIPT_VERSION, tools: [...this.tools.values()], messages: this.messages };
  }

  get replies(): Reply[] {
    return repliesOf({ messages: this.messages });
  }

  /** Takes in what the agent has to tell, whether or not the request is then sent. */
  hear(api: Api, text: string): (() => Exchange) | undefined {
    const body = objectOf(parseJson(text));
    const question = api.readRequest(body);
    if (!question) return undefined;
    for (const tool of question.tools) this.tools.set(tool.name, tool);
    this.addResults(question);
    this.addMessages(question);
    return () => {
      const reply: Reply = {
        role: 'assistant',
        model: stringOf(body.model),
        startedAt: new Date().toISOString(),
        seconds: 0,
        text: '',
        calls: [],
        tokens: NO_TOKENS,
        estimated: false,
        error: null,
      };
      this.messages.push(reply);
      const onEnd = (): void => {
        this.lastError = reply.error;
      };
      return new Exchange({ api, question, text, reply, onCalls: this.onCalls, onEnd });
    };
  }

  private addMessages({ messages }: Question): void {
    const counts = new Map<string, number>();
    for (const message of messages) {
      const key = `${message.role} ${message.text}`;
      const count = (counts.get(key) ?? 0) + 1;
      counts.set(key, count);
      if (count <= (this.known.get(key) ?? 0)) continue;
      this.known.set(key, count);
      this.messages.push(message);
    }
  }

  /** Some servers use a call's id again, or give none. So calls and results are paired from the end. */
  private addResults({ results }: Question): void {
    const left = [...results];
    for (const { calls, startedAt, seconds } of this.replies.reverse()) {
      for (const call of calls.toReversed()) {
        const at = left.findLastIndex(({ id }) => id === call.id || call.id === '');
        const [result] = at < 0 ? [] : left.splice(at, 1);
        if (!result) continue;
        call.result ??= {
          text: result.text,
          isError: result.isError || readsAsError(result.text),
          seconds: Math.max(0, Math.round(Date.now() - Date.parse(startedAt) - seconds * 1000)) / 1000,
        };
      }
    }
  }
}
