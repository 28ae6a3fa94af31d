// Usage: npm run bench [-- PART...]. Each figure is a ratio of measurements that were taken side by side.

import { bulk } from './bulk.mjs';
import { growth } from './growth.mjs';
import { memory } from './memory.mjs';
import { reads } from './reads.mjs';
import { redmine } from './redmine.mjs';
import { schema } from './schema.mjs';
import { startStage } from './stage.mjs';
import { productionCost, throughput } from './throughput.mjs';

const PARTS = { redmine, reads, bulk, schema, throughput, production: productionCost, growth, memory };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = names.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`There is no part "${unknown}". Choose from: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(1);
}

const stage = await startStage();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stage.stop().finally(() => process.exit(1)));
try {
  for (const name of names) {
    console.log(`\n${name}`);
    console.table(await PARTS[name](stage));
    await stage.clear();
  }
} finally {
  await stage.stop();
}
