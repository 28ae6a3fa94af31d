// Numbers are compared as decimal text, because a bigint or a numeric does not fit a double.

const DECIMAL = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d{1,4}))?$/i;

interface Decimal {
  readonly digits: bigint;
  readonly exponent: number;
}

function parseDecimal(text: string): Decimal | undefined {
  const [, sign, whole, fraction = '', exponent = '0'] = DECIMAL.exec(text) ?? [];
  if (whole === undefined) return undefined;
  return { digits: BigInt(`${sign}${whole}${fraction}`), exponent: Number(exponent) - fraction.length };
}

/** One spelling for each number. Other text, such as NaN, stays as it is. */
export function canonicalNumber(text: string): string {
  const decimal = /[.e]|^-0/i.test(text) ? parseDecimal(text) : undefined;
  if (!decimal) return text;
  let { digits, exponent } = decimal;
  for (; exponent < 0 && digits % 10n === 0n; exponent++) digits /= 10n;
  return exponent < 0 ? `${digits}e${exponent}` : String(digits * 10n ** BigInt(exponent));
}

export function withinTolerance(first: string, second: string, tolerance: number): boolean {
  const [a, b, limit] = [first, second, String(tolerance)].map(parseDecimal);
  if (!a || !b || !limit) return false;
  const unit = Math.min(a.exponent, b.exponent, limit.exponent);
  const scaled = ({ digits, exponent }: Decimal): bigint => digits * 10n ** BigInt(exponent - unit);
  const distance = scaled(a) - scaled(b);
  return distance <= scaled(limit) && -distance <= scaled(limit);
}
