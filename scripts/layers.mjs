// Checks that each folder of src/ imports only what this table allows. Biome checks that no import leads in a circle.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** Every folder may also use the files at the top of src/, and the two that hold only what others agree on. */
const SHARED = ['contract', 'recording'];
const MAY_USE = {
  contract: '',
  recording: '',
  wire: '',
  rewrite: '',
  scoring: '',
  report: 'scoring',
  files: 'scoring',
  postgres: '',
  overlay: 'postgres rewrite/index scoring/rows',
  store: 'postgres overlay/index scoring',
  promote: 'postgres overlay/index store',
  proxy: 'postgres rewrite/index wire',
  worker: 'files postgres proxy/index report scoring store',
  api: 'eval/suite/suite-schema eval/suite/file-names postgres promote proxy/index report scoring store worker',
  sidecar: 'api files overlay/index postgres proxy/index rewrite/index scoring store worker',
  throwaway: 'postgres',
  client: 'files report/verdict scoring store',
  integrations: 'client files scoring',
  agents: 'files report scoring store',
  launch: 'files overlay/index postgres proxy/index sidecar store throwaway',
  eval: 'agents files launch overlay/index postgres proxy/index report rewrite/index scoring sidecar store',
  workbench: 'agents api/browser api/failures eval files launch postgres report scoring store',
  demo: 'overlay/index postgres scoring sidecar throwaway',
  cli: 'agents demo eval files launch overlay/index postgres promote proxy report scoring sidecar store workbench',
};
/** These compute, and touch neither a file nor a socket. */
const PURE = ['contract', 'recording', 'wire', 'rewrite', 'scoring', 'report'];
/** Inside the rewriter, a folder uses only those before it. */
const REWRITER = ['syntax', 'scope', 'expressions', 'locks', 'queries', 'writes', 'routines', 'utility'];

function isAllowed(file, specifier) {
  const [folder, part] = file.split('/');
  if (!specifier.startsWith('.')) return !(PURE.includes(folder) && /^(node:(fs|net)|pg$)/.test(specifier));
  const target = path.posix.join(path.posix.dirname(file), specifier);
  const [targetFolder, targetPart] = target.split('/');
  if (!targetPart || SHARED.includes(targetFolder)) return true;
  if (targetFolder !== folder)
    return MAY_USE[folder].split(' ').some((allowed) => allowed && target.startsWith(allowed));
  return !REWRITER.includes(part) || REWRITER.slice(0, REWRITER.indexOf(part) + 1).includes(targetPart);
}

const source = new URL('../src/', import.meta.url);
for (const file of readdirSync(source, { recursive: true }).filter((name) => /\/.*\.ts$/.test(name))) {
  for (const [, specifier] of readFileSync(new URL(file, source), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)) {
    if (isAllowed(file, specifier)) continue;
    console.error(`src/${file} may not import ${specifier}: see scripts/layers.mjs`);
    process.exitCode = 1;
  }
}
