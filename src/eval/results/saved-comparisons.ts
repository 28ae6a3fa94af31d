// A run remembers the pages that compare it, so that they follow when it is scored again.

import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { z } from 'zod';
import { CowproxyError } from '../../errors.js';
import { readText, saveFile, saveJson } from '../../files/text.js';
import { digest } from '../suite/file-names.js';
import type { RunComparison } from './changes.js';
import { compareRuns } from './comparison.js';
import { comparisonPage, lapsedComparisonPage } from './formats/comparison-page.js';
import { readJson } from './run-directory.js';

const requestSchema = z.object({
  before: z.string(),
  after: z.string(),
  agents: z.tuple([z.string(), z.string()]).optional(),
  page: z.string(),
});

/** Its paths are relative to the run. */
const listSchema = z.object({ version: z.literal(1), comparisons: z.array(requestSchema) });

export type ComparisonRequest = z.output<typeof requestSchema>;

const listPath = (run: string): string => join(run, 'comparisons.json');

export async function saveComparison(request: ComparisonRequest): Promise<RunComparison> {
  const comparison = await writePage(request);
  for (const run of [request.before, request.after]) {
    const own = withPaths(request, (path) => relative(run, path) || '.');
    const others = (await comparisonsOf(run)).filter(({ page }) => page !== own.page);
    // A run that cannot be written cannot be scored again either.
    await saveJson(listPath(run), { version: 1, comparisons: [...others, own] }).catch(() => {});
  }
  return comparison;
}

export async function refreshComparisons(run: string): Promise<void> {
  for (const saved of await comparisonsOf(run)) {
    const request = withPaths(saved, (path) => join(run, path));
    const mark = markOf(request);
    // The file may since have been deleted, or replaced by something else.
    if (!(await readText(request.page).catch(() => '')).endsWith(mark)) continue;
    await writePage(request).catch((error: unknown) => {
      if (!(error instanceof CowproxyError)) throw error;
      return saveFile(request.page, lapsedComparisonPage(error) + mark);
    });
  }
}

async function comparisonsOf(run: string): Promise<ComparisonRequest[]> {
  return existsSync(listPath(run)) ? (await readJson(listPath(run), listSchema)).comparisons : [];
}

async function writePage(request: ComparisonRequest): Promise<RunComparison> {
  const comparison = await compareRuns(request.before, request.after, request.agents);
  const { before, after } = fromPage(request);
  const url = (path: string): string => path.split('/').map(encodeURIComponent).join('/');
  await saveFile(
    request.page,
    comparisonPage(comparison, { links: { before: url(before), after: url(after) } }) + markOf(request),
  );
  return comparison;
}

function withPaths(request: ComparisonRequest, change: (path: string) => string): ComparisonRequest {
  return { ...request, before: change(request.before), after: change(request.after), page: change(request.page) };
}

function fromPage(request: ComparisonRequest): ComparisonRequest {
  return withPaths(request, (path) => relative(dirname(resolve(request.page)), path) || '.');
}

function markOf(request: ComparisonRequest): string {
  const { before, after, agents = [] } = fromPage(request);
  return `<!-- comparison ${digest([before, after, agents])} -->\n`;
}
