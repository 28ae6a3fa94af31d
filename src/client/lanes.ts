import { CowproxyError } from '../errors.js';

/** A lane, and the instance of the app that is on it. */
export interface AppLane {
  readonly lane: string;
  readonly appUrl: string | undefined;
}

export interface LaneOptions {
  /** The URL of the app's instance on each lane, or only names. `COW_LANES` by default, and else the lane `default`. */
  readonly lanes?: Readonly<Record<string, string | null>> | readonly string[] | undefined;
  /**
   * Reads through the app, to prove that it is on the lane: a path to get from the lane's URL, or a function.
   * `COW_PROBE` by default. With none, a connection must be open on the only lane. `off` checks nothing.
   */
  readonly probe?: string | ((lane: AppLane) => unknown) | undefined;
}

export function lanesOf({ lanes = lanesFromEnvironment() }: LaneOptions): AppLane[] {
  const entries: [string, string | null][] = Array.isArray(lanes)
    ? lanes.map((lane) => [lane, null])
    : Object.entries(lanes);
  return entries.map(([lane, url]) => ({ lane, appUrl: url?.replace(/\/$/, '') || undefined }));
}

/** `a=http://127.0.0.1:3001 b=http://127.0.0.1:3002` */
function lanesFromEnvironment(): Record<string, string> {
  const entries = process.env.COW_LANES?.match(/[^\s,]+/g) ?? ['default'];
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/, 2)));
}

export function missingProbe(): CowproxyError {
  return new CowproxyError(
    'invalid',
    'there are several lanes, and no probe to show which instance of the app is on each',
    'Give a path that only reads through the app, such as COW_PROBE=/issues.',
  );
}

export async function runProbe(probe: NonNullable<LaneOptions['probe']>, at: AppLane): Promise<void> {
  if (typeof probe === 'function') return void (await probe(at));
  if (at.appUrl === undefined) {
    const remedy = `Give it one, as in COW_LANES=${at.lane}=http://127.0.0.1:3000.`;
    throw new CowproxyError('invalid', `lane "${at.lane}" has no URL from which to get ${probe}`, remedy);
  }
  const url = `${at.appUrl}/${probe.replace(/^\//, '')}`;
  const refuse = (problem: string, cause?: unknown): never => {
    const message = `the probe of lane "${at.lane}", GET ${url}, ${problem}`;
    throw new CowproxyError('unavailable', message, 'Check that the app is running, and has that page.', { cause });
  };
  const response = await fetch(url).catch((cause: unknown) => refuse('got no answer', cause));
  await response.arrayBuffer();
  if (!response.ok) refuse(`got status ${response.status}`);
}
