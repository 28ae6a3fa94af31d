// What the relay needs to know of a model API.

import { type Json, objectOf, stringOf } from '../json.js';
import type { OfferedTool, Reply, Tokens } from '../transcript.js';

export interface Question {
  readonly messages: readonly { readonly role: 'system' | 'user'; readonly text: string }[];
  readonly results: readonly { readonly id: string; readonly text: string; readonly isError: boolean }[];
  readonly tools: readonly OfferedTool[];
  /** The model may also know tools that the request does not list. */
  readonly hasOtherTools: boolean;
}

export interface DraftCall {
  readonly id: string;
  name: string;
  arguments: string;
  /** An agent may act on it now, though the reply goes on. */
  isComplete: boolean;
  /** The vendor defined the tool, so there is no schema to hold it to. */
  readonly isVendors?: boolean;
}

/** A reply as far as it has arrived. */
export interface Draft {
  text: string;
  readonly calls: DraftCall[];
  /** By the number that a stream's events give a call. */
  readonly open: Map<unknown, DraftCall>;
  tokens?: Tokens;
  error?: Reply['error'];
}

export interface Api {
  readonly route: RegExp;
  /** Undefined if the body is not one of this API's. */
  readRequest(body: Json): Question | undefined;
  readReply(body: Json, draft: Draft): void;
  readEvent(event: Json, draft: Draft): void;
}

export function openCall(draft: Draft, index: unknown, call: Omit<DraftCall, 'isComplete'>): DraftCall {
  const opened = { ...call, isComplete: false };
  draft.calls.push(opened);
  draft.open.set(index, opened);
  return opened;
}

export function toolOf({ name, description }: Json, parameters: unknown): OfferedTool {
  return { name: stringOf(name), description: stringOf(description), parameters: parameters ?? null };
}

export const isOutage = (status: number): boolean => status === 429 || (status >= 500 && status < 600);

/** An error that came with status 200, as one does once a stream has begun. */
export function errorOf(error: unknown): Reply['error'] {
  if (!error) return null;
  const { type, code, message } = objectOf(error);
  const kind = `${stringOf(type)} ${stringOf(code)}`;
  return {
    message: stringOf(message ?? error) || JSON.stringify(error),
    isOutage: isOutage(Number(code)) || /overloaded|rate_limit|server_error|api_error|timeout/.test(kind),
  };
}
