import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { Observer } from '../../src/agents/observer.js';

/** Relays to the servers that `env` names. A label takes a while to apply, as it does on a lane. */
export async function observe(env, options = {}) {
  if (!env.ANTHROPIC_BASE_URL || !(env.OPENAI_BASE_URL || env.OPENAI_API_BASE))
    throw new Error('a relay would lead to a vendor');
  const labels = [];
  const observer = new Observer({ label: async (label) => labels.push(await sleep(10, label)), ...options });
  onTestFinished(() => observer.close().catch(() => {}));
  return { observer, labels, env: await observer.redirect(env), conversation: observer.conversation };
}
