// A truth's file keeps no titles, since it goes into git. So that pages can show them, each trial looks them up.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { saveJson } from '../../files/text.js';
import { type Database, transaction } from '../../postgres/index.js';
import type { Title } from '../../recording/title.js';
import type { Recording } from '../../recording/types.js';
import { concealed } from '../../scoring/privacy/conceal.js';
import { listTables } from '../../store/index.js';
import { lookupOn } from '../../store/lookup.js';
import { readTitles } from '../../store/titles.js';
import { readJson, type TrialFiles } from '../results/run-directory.js';
import type { Task } from '../truths/takes.js';
import { digestOfTruth } from './evidence.js';

const VERSION = 1;

/** By the digest of a truth's writes. */
const fileSchema = z.object({ version: z.literal(VERSION), truths: z.record(z.string(), z.array(z.custom<Title>())) });

const pathOf = ({ directory }: TrialFiles): string => join(directory, 'titles.json');

export async function saveTruthTitles(
  db: Database,
  files: TrialFiles,
  truths: readonly Recording[],
  { workflow, start }: Task,
): Promise<void> {
  const found = await transaction(
    db,
    async (client) => {
      const [lookup, tables] = [lookupOn(client), await listTables(client)];
      const entries = [];
      for (const truth of truths) {
        const titles = await readTitles(lookup, tables, truth.writes, start?.writes ?? []);
        entries.push([digestOfTruth(truth), concealed({ ...truth, titles }, workflow.scoring.rules).titles]);
      }
      return entries;
    },
    'snapshot',
  );
  await saveJson(pathOf(files), { version: VERSION, truths: Object.fromEntries(found) });
}

/** Returns a function that gives a truth the titles that this trial found for it, if it found any. */
export async function titlerOf(files: TrialFiles): Promise<(truth: Recording) => Recording> {
  if (!existsSync(pathOf(files))) return (truth) => truth;
  const { truths } = await readJson(pathOf(files), fileSchema);
  return (truth) => ({ ...truth, titles: truths[digestOfTruth(truth)] });
}
