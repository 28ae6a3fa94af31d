import { test } from 'cowproxy/vitest';
import { runAgent } from './agent.mjs';

test.concurrent.for([1, 2, 3, 4])('finishes issue %i', async (issue, { cow }) => {
  const prompt = `Mark issue ${issue} as done.`;
  await cow.run(() => runAgent(prompt, cow.appUrl));
  await cow.assertMatches(`truths/finish-${issue}.json`, { prompt });
});
