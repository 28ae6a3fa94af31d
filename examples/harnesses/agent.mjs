// A scripted agent, not a model. With CARELESS=1 it cancels the issue that it should finish.

import { labelOperation } from 'cowproxy';

export async function runAgent(prompt, appUrl) {
  const [issue] = /\d+/.exec(prompt);
  const state = process.env.CARELESS ? 'cancelled' : 'done';
  await labelOperation(`set_state ${issue} ${state}`, () =>
    fetch(`${appUrl}/issues/${issue}`, { method: 'PATCH', body: JSON.stringify({ state }) }),
  );
  return `Issue ${issue} is done.`;
}

/** The agent as a provider for promptfoo. */
export default class {
  id = () => 'scripted';
  callApi = async (prompt, { vars }) => ({ output: await runAgent(prompt, vars.APP_URL) });
}
