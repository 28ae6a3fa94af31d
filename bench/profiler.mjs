// Loaded into a sidecar. One message starts a CPU profile, and the next is answered with its milliseconds by job.

import { Session } from 'node:inspector/promises';
import { isMainThread } from 'node:worker_threads';

const JOBS = {
  rewriting: /dist\/rewrite\/|libpg-query|^wasm:/,
  recording: /dist\/(worker|store|api)\/|statements\/recorder|node_modules\/(pg|pg-pool|prom-client)\//,
};

function byJob({ nodes, samples, startTime, endTime }) {
  const jobs = new Map();
  // A node comes after its parent, whose job it shares.
  for (const { id, callFrame, children = [] } of nodes) {
    const job = jobs.get(id) ?? Object.keys(JOBS).find((name) => JOBS[name].test(callFrame.url));
    for (const each of [id, ...children]) jobs.set(each, job);
  }
  const perSample = (endTime - startTime) / 1000 / samples.length;
  const spentOn = (name) => samples.filter((id) => jobs.get(id) === name).length * perSample;
  return Object.fromEntries(Object.keys(JOBS).map((name) => [name, spentOn(name)]));
}

if (isMainThread) {
  const session = new Session();
  session.connect();
  process.on('message', async (message) => {
    await session.post('Profiler.enable');
    const { profile } = await session.post(`Profiler.${message}`);
    process.send(profile ? byJob(profile) : {});
  });
}
