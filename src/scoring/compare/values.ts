// How alike two values of one column are.

import { CowproxyError } from '../../errors.js';
import type { Value } from '../../recording/types.js';
import { type Effort, requireComparableText } from '../limits.js';
import type { Prompt } from '../noise/prompt.js';
import { plainSpelling } from '../noise/spelling.js';
import { holdsDigest, isDigest } from '../privacy/digests.js';
import type { Cell } from '../rows/images.js';
import { anyFits } from '../rows/patterns.js';
import type { ScoredColumn, ScoredTable } from '../rows/tables.js';
import type { ScoreOptions } from '../types.js';
import { canonicalFor } from './canonical.js';
import { withinTolerance } from './decimal.js';
import { Letters, textRatio, textRatioBound } from './text.js';

export class ValueComparer {
  /** The `agent-cow` profile hides popular letters, and gives partial credit even to text in a foreign key. */
  private readonly asAgentCow: boolean;

  constructor(
    private readonly options: ScoreOptions,
    readonly effort: Effort,
    readonly prompt: Prompt,
  ) {
    this.asAgentCow = options.profile === 'agent-cow';
  }

  spending(effort: Effort): ValueComparer {
    return new ValueComparer(this.options, effort, this.prompt);
  }

  /** Whether a rule accepts the agent's value, whatever the truth's is. */
  isAccepted(column: ScoredColumn, { text, canonical }: Cell): boolean {
    const { comparison } = column;
    if (typeof comparison !== 'object') return comparison === 'any';
    if ('oneOf' in comparison)
      return comparison.oneOf.some(
        (value) => canonical === (value === null ? null : canonicalFor(column)(String(value))),
      );
    if (text === null) return false;
    if ('matches' in comparison) return new RegExp(comparison.matches, 'u').test(text);
    const plain = (each: string): string => plainSpelling(each).replace(/\s+/g, ' ').toLowerCase();
    return 'contains' in comparison && [comparison.contains].flat().every((part) => plain(text).includes(plain(part)));
  }

  /** A model's reason for finding the agent's value right. */
  rulingOn(
    table: ScoredTable,
    column: ScoredColumn,
    truth: Cell | undefined,
    agent: Cell | undefined,
  ): string | undefined {
    if (!this.options.rulings?.length || !this.isOpen(table, column, truth?.text ?? null, agent?.text ?? null))
      return undefined;
    return this.options.rulings.find(
      (ruling) =>
        ruling.table === table.name &&
        ruling.column === column.name &&
        ruling.truth === truth?.text &&
        ruling.agent === agent?.text,
    )?.reason;
  }

  /** Whether the task may have left the value to the agent. */
  isOpen(table: ScoredTable, column: ScoredColumn, truth: Value, agent: Value): boolean {
    if (column.comparison !== undefined || anyFits(this.options.rules?.matters, [...table.path, column.name]))
      return false;
    if (holdsDigest(truth) || holdsDigest(agent)) return false;
    return truth === null || !(this.prompt.gives(truth.trim()) || this.prompt.givesTime(truth));
  }

  /** With `bound`, the answer is quick but may be too high. */
  similarity(column: ScoredColumn, truth: Cell, agent: Cell, bound = false): number {
    if (truth.canonical === agent.canonical || this.isAccepted(column, agent)) return 1;
    if (truth.text === null || agent.text === null) return 0;
    if (this.isText(column)) {
      if (isDigest(truth.text) || isDigest(agent.text)) return 0;
      truth.letters ??= new Letters(requireComparableText(truth.text));
      agent.letters ??= new Letters(requireComparableText(agent.text));
      return bound
        ? textRatioBound(truth.letters, agent.letters)
        : textRatio(truth.letters, agent.letters, this.effort, this.asAgentCow);
    }
    const { comparison } = column;
    if (typeof comparison !== 'object') return 0;
    if ('tolerance' in comparison) return Number(withinTolerance(truth.text, agent.text, comparison.tolerance));
    if (!('function' in comparison)) return 0;
    return bound ? 1 : this.call(comparison.function, truth.text, agent.text);
  }

  passes(column: ScoredColumn, similarity: number): boolean {
    const graded = this.isText(column) || typeof column.comparison === 'object';
    return similarity === 1 || (graded && similarity > 0 && similarity >= (this.options.rules?.passingSimilarity ?? 1));
  }

  private isText({ comparison, category, declared }: ScoredColumn): boolean {
    return comparison === undefined ? category === 'S' && (!declared || this.asAgentCow) : comparison === 'text';
  }

  private call(name: string, truth: string, agent: string): number {
    const refuse = (problem: string, cause?: unknown): CowproxyError =>
      new CowproxyError(
        'invalid',
        `the comparator ${name} ${problem}`,
        'A comparator takes two strings, the truth first, and returns a number from 0 to 1.',
        { cause },
      );
    const comparator = this.options.comparators?.[name];
    if (!comparator) throw refuse('is not among the `comparators` of the options');
    let result: unknown;
    try {
      result = comparator(truth, agent);
    } catch (error) {
      throw refuse(`threw ${error}`, error);
    }
    const similarity = typeof result === 'boolean' ? Number(result) : result;
    if (typeof similarity === 'number' && similarity >= 0 && similarity <= 1) return similarity;
    throw refuse(`returned ${String(result)}`);
  }
}
