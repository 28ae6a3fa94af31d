import { z } from 'zod';

const movedRow = z.object({
  table: z.string(),
  key: z.record(z.string(), z.string().nullable()),
  /**
   * `newer`: it has appeared or changed, and the truth does not hold what it was. `done`: production has made the
   * truth's change itself.
   */
  state: z.enum(['newer', 'changed', 'done', 'gone']),
  /** Of a changed row, the columns by which somebody could have chosen it. */
  deciding: z.array(z.string()).optional(),
  /** It lacks a value by which the truth picked its rows. */
  isUnlike: z.boolean().optional(),
});

/** What production has done, since a truth was recorded, to the rows that it or an agent touched. It holds no values. */
export const driftSchema = z.object({
  rows: z.array(movedRow),
  /** Newer rows that have the values by which the truth picked its own. */
  newcomers: z.array(movedRow),
  /** Some row is newer in a table that the truth concerns. */
  isBusy: z.boolean(),
});

export type MovedRow = z.output<typeof movedRow>;
export type Drift = z.output<typeof driftSchema>;

export const NO_DRIFT: Drift = { rows: [], newcomers: [], isBusy: false };
