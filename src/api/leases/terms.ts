import { z } from 'zod';
import { sentFile, settle } from '../schemas.js';

const DAY_SECONDS = 24 * 3600;

const wantedLane = z.strictObject({
  name: z.string(),
  evidence: z
    .enum(['connection', 'probe', 'none'])
    .describe('What must show that the app is on the lane. With several lanes, a connection is not enough.')
    .default('connection'),
});

export const terms = z
  .strictObject({
    lanes: z
      .array(wantedLane)
      .min(1)
      .max(1000)
      .describe('The first that is free is lent.')
      .prefault([{ name: 'default' }]),
    wait: z.number().min(0).max(DAY_SECONDS).describe('Seconds to wait for a free lane.').default(DAY_SECONDS),
    name: z.string().optional().describe('A name for the session, which then outlives the lease.'),
    truth: z.string().optional().describe('The worker scores the session against it.'),
    kept: z.boolean().optional().describe('Exempt from the time to live.'),
    from: z.string().optional().describe('A session to start from.'),
    start: sentFile.optional().describe('A session file to start from.'),
    prepare: z.boolean().optional().describe('The holder prepares the app first, and those writes are not scored.'),
    settle: settle.prefault({}),
  })
  .refine(({ from, start }) => from === undefined || start === undefined, 'give either from or start')
  .refine(
    ({ lanes }) => lanes.length === 1 || lanes.every(({ evidence }) => evidence !== 'connection'),
    'with several lanes, each needs the evidence of a probe, since a connection does not say which instance of the app it is',
  );

export type Terms = z.output<typeof terms>;

/** What the holder is asked to do before the lease starts. */
export type Step = 'probe' | 'prepare';

/** The lines of the answer to `POST /v1/leases`. */
export type LeaseEvent =
  | { readonly event: Step; readonly id: string; readonly lane: string }
  | { readonly event: 'granted'; readonly id: string; readonly lane: string; readonly session: string }
  | { readonly event: 'failed'; readonly kind: string; readonly message: string; readonly remedy: string };
