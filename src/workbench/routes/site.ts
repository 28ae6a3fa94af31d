import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { rootFrom } from '../../api/browser/site.js';
import type { Served } from '../../report/page.js';
import type { Bench } from '../bench.js';

const MENU = [
  { href: '', label: 'Workflows' },
  { href: 'runs', label: 'Runs' },
  { href: 'trend', label: 'Trend' },
];

/** What every group of routes is given. */
export interface Site {
  readonly bench: Bench;
  served(request: FastifyRequest, isLive?: boolean): Served;
}

export function siteOf(bench: Bench, formToken: string): Site {
  return { bench, served: ({ url }, isLive) => ({ root: rootFrom(url), formToken, menu: MENU, isLive }) };
}

export const namedRun = z.object({ run: z.string() });
export const namedWorkflow = z.object({ workflow: z.string() });

/** A form sends one ticked box as a value, several as a list, and none as nothing. */
export const ticked = z
  .union([z.string(), z.array(z.string())])
  .default([])
  .transform((values) => [values].flat());
