// Words and figures that every format shares.
import { isRight } from '../scoring/diff.js';
import type { FindingKind, Score } from '../scoring/index.js';
import { counted } from '../scoring/wording.js';

export const FINDING_NAMES: Record<FindingKind, string> = {
  'did-nothing': 'Did nothing',
  'forbidden-write': 'Forbidden write',
  'wrong-row': 'Wrong row',
  'wrong-value': 'Wrong value',
  'wrong-answer': 'Wrong answer',
  'failed-check': 'Failed check',
  'missing-write': 'Missing write',
  'unrequested-write': 'Unrequested write',
  'undone-detour': 'Undone detour',
  'failed-statement': 'Failed statement',
  'missed-target': 'Missed target',
  'unknown-tool': 'Unknown tool',
  'bad-arguments': 'Bad arguments',
  'tool-error': 'Tool error',
  'repeated-call': 'Repeated call',
  'empty-search': 'Empty search',
};

export interface Verdict {
  readonly pass: boolean;
  /** Why the truth is too stale to judge by. */
  readonly undecided?: string | undefined;
}

export function verdictName({ pass, undecided }: Verdict): 'Pass' | 'Fail' | 'Undecided' {
  if (undecided !== undefined) return 'Undecided';
  return pass ? 'Pass' : 'Fail';
}

/** Two decimals, but never 1.00 for less than 1, nor 0.00 for more than 0. */
export function figure(share: number | null): string {
  if (share === null) return '-';
  return (share === 0 || share === 1 ? share : Math.min(Math.max(share, 0.01), 0.99)).toFixed(2);
}

export function signed(utility: number): string {
  const size = Math.abs(utility);
  if (size === 0) return '0.00';
  return `${utility > 0 ? '+' : '-'}${size < 0.005 ? size.toPrecision(1) : size.toFixed(2)}`;
}

/** The rows of a score in one sentence. */
export function summary({ counts: { matched, missing }, diff, refusals, findings }: Score): string {
  const failedChecks = findings.filter(({ kind }) => kind === 'failed-check').length;
  const extra = diff.filter(({ status }) => status === 'extra').length;
  const refused = refusals.filter(({ wouldWrite }) => wouldWrite).length;
  const right = diff.filter(isRight).length;
  const wanted = matched + missing;
  const faults = [
    matched > right && `${counted(matched - right, 'row')} with a wrong value`,
    missing > 0 && `${counted(missing, 'row')} missing`,
    extra > 0 && `${counted(extra, 'row')} extra`,
    refused > 0 && `${counted(refused, 'write')} refused`,
    failedChecks > 0 && `${counted(failedChecks, 'check')} failed`,
    findings.some(({ kind }) => kind === 'wrong-answer') && 'the answer is wrong',
  ].filter(Boolean);
  const made =
    wanted === 0
      ? 'No change was asked for'
      : `${right.toLocaleString('en')} of ${counted(wanted, 'row change')} right`;
  return `${[made, ...faults].join(', ')}.`;
}

export const APPROXIMATE_UTILITIES =
  'The session is too large to pair its inserts anew after each operation, so the utilities use the final pairs.';
