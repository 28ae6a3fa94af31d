import { Secrets } from '../scoring/privacy/secrets.js';
import { baseUrlOf, type Environment, isHttpUrl, PROVIDER_NAMES, PROVIDERS, type Provider } from './model.js';
import { type ApplyLabel, CallOperations } from './operations.js';
import { Conversation } from './relay/conversation.js';
import { type Relay, startRelay, withLoopback } from './relay/relay.js';
import type { Call } from './transcript.js';
import { usageOf } from './usage.js';

export interface ObserverOptions {
  readonly label: ApplyLabel;
  readonly maxTokens: number | undefined;
  /** The agent runs a reply's calls one by one, and calls `begin` before each. */
  readonly takesTurns: boolean;
}

/** Watches one trial's agent through its requests to the model. */
export class Observer {
  readonly operations: CallOperations;
  readonly conversation: Conversation;
  private readonly relays: Relay[] = [];
  private readonly budget = new AbortController();

  constructor(private readonly options: ObserverOptions) {
    this.operations = new CallOperations(options.label);
    this.conversation = new Conversation(async (calls) => (options.takesTurns ? undefined : this.begin(calls)));
  }

  /** Aborts when the agent asks for more after `maxTokens`. Its reason completes "The agent ...". */
  get overspent(): AbortSignal {
    return this.budget.signal;
  }

  begin(calls: readonly Call[]): Promise<void> {
    const keys = this.withKeys(new Secrets({}));
    return this.operations.begin(calls, (text) => keys.concealText(text));
  }

  withKeys(secrets: Secrets): Secrets {
    for (const key of this.conversation.keys) secrets.add(key);
    return secrets;
  }

  /** The base URL of a relay to `baseUrl`. */
  async relay(provider: Provider, baseUrl: string, env: Environment): Promise<string> {
    const relay = await startRelay({
      provider,
      baseUrl,
      env,
      conversation: this.conversation,
      mayAsk: () => this.mayAsk(),
    });
    this.relays.push(relay);
    return relay.baseUrl;
  }

  /** The variables that lead an agent with this environment to relays. */
  async redirect(env: Environment, except: readonly Provider[] = []): Promise<Record<string, string>> {
    const variables: Record<string, string> = {};
    for (const provider of PROVIDER_NAMES.filter((name) => !except.includes(name))) {
      for (const name of PROVIDERS[provider].urlVariables) {
        const baseUrl = env[name] || baseUrlOf(provider, env);
        // What is no URL is left for the agent to complain of.
        if (isHttpUrl(baseUrl)) variables[name] = await this.relay(provider, baseUrl, env);
      }
    }
    const hasProxy = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name) && env[name]);
    return hasProxy ? { ...variables, NO_PROXY: withLoopback(env), no_proxy: withLoopback(env) } : variables;
  }

  /** No label is applied once this has returned. */
  async close(): Promise<void> {
    await Promise.all(this.relays.map((relay) => relay.close()));
    await this.operations.finish();
  }

  private mayAsk(): boolean {
    const { maxTokens = Number.POSITIVE_INFINITY } = this.options;
    const { inputTokens, outputTokens } = usageOf(this.conversation.replies);
    const used = inputTokens + outputTokens;
    if (used >= maxTokens) this.budget.abort(`was stopped after ${used} tokens, with maxTokens at ${maxTokens}`);
    return used < maxTokens;
  }
}
