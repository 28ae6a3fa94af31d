import { AssertionError } from 'node:assert';
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { test as base, type TestAPI } from 'vitest';
import {
  type ClientOptions,
  CowproxyClient,
  type Criteria,
  type Lease,
  type LeaseOptions,
  type RecordOptions,
} from '../client/index.js';
import { lanesOf, missingProbe } from '../client/lanes.js';
import { entryOf } from '../collections.js';
import { CowproxyError } from '../errors.js';
import type { Score } from '../scoring/index.js';
import { withRemedy } from './remedy.js';
import { explainWithReport } from './reports.js';

export interface CowTestOptions extends ClientOptions, Pick<LeaseOptions, 'from' | 'start'> {
  /** Where the reports of failures go; `cow-reports` by default. */
  readonly reports?: string | undefined;
}

export interface MatchOptions extends RecordOptions, Pick<Criteria, 'profile' | 'mayChange' | 'answer' | 'reply'> {}

/** A test's own session. Paths are relative to the test's file. */
export interface Cow extends Pick<Lease, 'lane' | 'appUrl' | 'session' | 'operation' | 'run' | 'settle'> {
  /** Fails unless the session matches the truth, or one of several. Under `COW_RECORD=1` it writes the first. */
  assertMatches(truth: string | readonly string[], options?: MatchOptions): Promise<Score>;
}

/** A name that no other worker of this run has, for an app that each worker starts for itself. */
export const workerLane = `vitest-${process.env.VITEST_POOL_ID ?? 1}`;

/** A second test with the same truth is held to the first, and does not replace it. */
const recordings = new Map<string, Promise<void>>();

/** Vitest's `test`, with the fixture `cow`. */
export function cowTest(options: CowTestOptions = {}): TestAPI<{ cow: Cow }> {
  const { reports = 'cow-reports', from, start } = options;
  const client = new CowproxyClient(options);
  return base.extend<{ cow: Cow }>({
    cow: async ({ task, signal }, use) => {
      const isOneOfSeveral = lanesOf(options).some(({ lane }) => lane === workerLane);
      if (isOneOfSeveral && !options.probe && !process.env.COW_PROBE) rethrow(missingProbe());
      const beside = (path: string): string => resolve(dirname(task.file.filepath), path);
      const lease = await client.lease({ from, start: start && beside(start), signal }).catch(rethrow);

      async function assertMatches(truth: string | readonly string[], given: MatchOptions = {}): Promise<Score> {
        const truthFile = [truth].flat().map(beside);
        const rules = [given.rules ?? []].flat().map((each) => (typeof each === 'string' ? beside(each) : each));
        await requireTruths(lease, truthFile, { ...given, rules }).catch(rethrow);
        const verdict = await client.judge(lease, { ...given, truthFile, rules, report: 'html' }).catch(rethrow);
        if (verdict.outcome === 'passed') return verdict.score;
        const message = await explainWithReport(verdict, reports, `${task.file.name} ${task.name} ${task.id}`);
        throw new AssertionError({ message, stackStartFn: assertMatches });
      }

      const { lane, appUrl, session, operation } = lease;
      const bound = { run: lease.run.bind(lease), settle: lease.settle.bind(lease) };
      try {
        await use({ lane, appUrl, session, operation, ...bound, assertMatches });
      } finally {
        await lease.end().catch(rethrow);
      }
    },
  });
}

function rethrow(error: unknown): never {
  throw withRemedy(error);
}

async function requireTruths(lease: Lease, paths: readonly string[], options: RecordOptions): Promise<void> {
  const [first] = paths;
  if (first !== undefined && /^(1|true)$/.test(process.env.COW_RECORD ?? '')) {
    await entryOf(recordings, first, () =>
      lease.record(first, options).catch((error: unknown) => {
        recordings.delete(first);
        throw error;
      }),
    );
  }
  const missing = paths.find((path) => !existsSync(path));
  if (missing === undefined) return;
  const remedy = 'Run the test with COW_RECORD=1 while it does the right thing, and review the file.';
  throw new CowproxyError('not-found', `there is no truth ${missing}`, remedy);
}

/** Configured by `COW_API_URL`, `COW_API_TOKEN`, `COW_LANES` and `COW_PROBE`. */
export const test = cowTest();
