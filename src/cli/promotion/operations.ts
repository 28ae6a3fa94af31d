import { Option } from 'commander';
import { sum } from '../../collections.js';
import { ranges, type Undone } from '../../promote/index.js';
import { counted } from '../../scoring/wording.js';
import { printable } from '../output.js';

export function operationsOption(description: string): Option {
  return new Option('--operations <operations...>', `${description}: numbers and ranges, as in 1,3-5, or labels`);
}

/** As in `operations 1-3 of session "trial"`. */
export function operationsText({ session, operations }: Undone): string {
  const numbers = ranges(operations.map((operation) => operation.number));
  return `operation${operations.length === 1 ? '' : 's'} ${numbers} of session "${printable(session)}"`;
}

export function undoneText(undone: Undone): string {
  const writes = sum(undone.operations.map((operation) => operation.writes));
  return `Undid ${operationsText(undone)}: ${counted(writes, 'row write')}.`;
}
