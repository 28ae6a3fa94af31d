// Which values mean "now": the moment of the write, which no two sessions share.

const LONGEST_TIME = 40;
const NOW_MILLISECONDS = 5 * 60_000;
const DAY_MILLISECONDS = 24 * 60 * 60_000;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d+)?(?:Z|([+-]\d\d):?(\d\d)?)?$/;

export function isTimestampType(type: string): boolean {
  return type === 'timestamp with time zone' || type === 'timestamp without time zone';
}

/** Milliseconds since 1970, or NaN. A timestamp with no zone is taken to be in UTC. */
function parseTimestamp(text: string): number {
  const [, day, time, fraction = '', hours = '+00', minutes = '00'] = TIMESTAMP.exec(text) ?? [];
  return day ? Date.parse(`${day}T${time}${hours}:${minutes}`) + Math.floor(Number(`0${fraction}`) * 1000) : Number.NaN;
}

export function canonicalTimestamp(text: string): string {
  const instant = parseTimestamp(text);
  if (Number.isNaN(instant)) return text;
  // A Date drops microseconds, so the fraction stays text.
  return `${Math.floor(instant / 1000)}${TIMESTAMP.exec(text)?.[3]?.replace(/\.?0*$/, '') ?? ''}`;
}

/** How the values of a column relate to the time of their write. */
export interface Clock {
  isNow(text: string, writtenAt: number): boolean;
  /** Whether a move from this value to now is a move forward. */
  isEarlier(text: string, writtenAt: number): boolean;
}

function clockOf(read: (text: string) => number): Clock {
  return {
    isNow: (text, writtenAt) => Math.abs(read(text) - writtenAt) <= NOW_MILLISECONDS,
    isEarlier: (text, writtenAt) => read(text) <= writtenAt,
  };
}

const timestampClock = clockOf((text) => (/^-infinity$| BC$/.test(text) ? -Infinity : parseTimestamp(text)));

const dateClock: Clock = {
  isNow: (text, writtenAt) => Date.parse(text) === writtenAt - (writtenAt % DAY_MILLISECONDS),
  isEarlier: (text, writtenAt) => Date.parse(text) <= writtenAt,
};

/** Unix time in any unit from seconds to nanoseconds, or a timestamp kept as text. Apps write 0 for "never". */
export const declaredClock = clockOf(instantOf);

/** Milliseconds since 1970, of a timestamp or of Unix time, or else NaN. */
export function instantOf(text: string): number {
  let instant = text.length > LONGEST_TIME ? Number.NaN : Number(text) * 1000;
  if (!(instant > 0 && instant < Infinity)) return parseTimestamp(text);
  while (instant > 1e14) instant /= 1000;
  return instant;
}

const MINUTE = 60_000;
const QUARTER_HOUR = 15 * MINUTE;
const FURTHEST_ZONE = 14 * 60 * MINUTE;
/** How long before its write an app may have read the clock. */
const LAG = 20_000;

function isNearMultiple(milliseconds: number, unit: number, slack = LAG): boolean {
  return Math.abs(milliseconds - Math.round(milliseconds / unit) * unit) <= slack;
}

/** For a timestamp with no zone that the app keeps for itself, and may keep in local time. */
export const localClock: Clock = {
  isNow(text, writtenAt) {
    const offset = parseTimestamp(text) - writtenAt;
    const isInSomeZone = Math.abs(offset) <= FURTHEST_ZONE + MINUTE && isNearMultiple(offset, QUARTER_HOUR, MINUTE);
    return isInSomeZone || timestampClock.isNow(text, writtenAt);
  },
  isEarlier: (text, writtenAt) => timestampClock.isEarlier(text, writtenAt + FURTHEST_ZONE),
};

export interface WrittenTime {
  readonly text: string;
  readonly setAt: number;
}

/** Whether each lies the same round time from its write, as an expiry or a local time does. */
export function areEquallyFarFromNow(first: WrittenTime, second: WrittenTime): boolean {
  const [a, b] = [instantOf(first.text), instantOf(second.text)];
  // A person types whole minutes, and a clock seldom shows one.
  if (a % MINUTE === 0 && b % MINUTE === 0) return false;
  const [offset, other] = [a - first.setAt, b - second.setAt];
  if (!isNearMultiple(offset, Math.abs(offset) < 8 * QUARTER_HOUR ? MINUTE : QUARTER_HOUR)) return false;
  if (Math.abs(offset - other) <= LAG) return true;
  const months = Math.round(offset / (30.44 * DAY_MILLISECONDS));
  const isMonthsLater = (instant: number, setAt: number): boolean => {
    const date = new Date(setAt);
    return Math.abs(date.setUTCMonth(date.getUTCMonth() + months) - instant) <= LAG;
  };
  return isMonthsLater(a, first.setAt) && isMonthsLater(b, second.setAt);
}

export function clockFor(type: string): Clock | undefined {
  if (type === 'date') return dateClock;
  return isTimestampType(type) ? timestampClock : undefined;
}
