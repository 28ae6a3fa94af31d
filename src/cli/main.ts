#!/usr/bin/env node
import { explainDatabaseError } from '../postgres/index.js';
import { printable } from './output.js';
import { buildProgram } from './program.js';

// Compose files and CI settings pass on a variable that is not set as an empty one.
for (const [name, text] of Object.entries(process.env)) if (name.startsWith('COW_') && !text) delete process.env[name];

// A reader that has seen enough, such as head, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await buildProgram().parseAsync();
} catch (error) {
  const failure = explainDatabaseError(error);
  if (!failure) throw error;
  for (const line of `cowproxy: ${failure.message}\n${failure.remedy}`.split('\n')) console.error(printable(line));
  process.exitCode = 1;
}
