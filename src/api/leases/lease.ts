import { randomBytes, randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { CowproxyError } from '../../errors.js';
import type { Database } from '../../postgres/index.js';
import { createSession, discardSession, forkSession, type NewSession, setLane } from '../../store/index.js';
import { findLaneSession } from '../../store/lanes.js';
import { withLockedSession } from '../../store/sessions.js';
import { awaitQuiet } from '../../store/settle.js';
import type { ScoringThreads } from '../../worker/index.js';
import { requireConnection, requireProbeOnLane } from './evidence.js';
import type { Lender, Loan } from './lender.js';
import type { LeaseEvent, Step, Terms } from './terms.js';

const SCRATCH_NAME = /^lease-[0-9a-f]{12}(\/|$)/;
/** Other leases' probes wait meanwhile. */
const PROBE_SECONDS = 60;

/** What all the leases of a sidecar share. */
export interface Lending {
  readonly db: Database;
  readonly threads: ScoringThreads;
  readonly lender: Lender;
  /** Probes run one at a time. Two that ran at once would vouch for two lanes that are swapped. */
  readonly probing: LimitFunction;
  /** Aborts when the sidecar stops. */
  readonly stopping: AbortSignal;
}

/** One case's hold on a lane and on a session of its own. */
export class Lease {
  readonly id = randomUUID();
  private readonly prefix = `lease-${randomBytes(6).toString('hex')}`;
  private readonly session: string;
  /** The sessions that go when the lease ends. */
  private readonly scratch = new Set<string>();
  private readonly steps = new EventEmitter();
  private readonly ending = new AbortController();
  /** So that a label which comes late cannot move a lane that has been given back. */
  private readonly inTurn = pLimit(1);
  private held: { readonly loan: Loan; readonly earlier: string; at?: string } | undefined;
  private ended: Promise<void> | undefined;

  constructor(
    private readonly lending: Lending,
    private readonly terms: Terms,
    private readonly tell: (event: LeaseEvent) => void,
  ) {
    this.session = terms.name ?? this.prefix;
  }

  /** Resolves when the lease is to end, and rejects if it cannot be granted or is lost. Call `end` afterwards. */
  async run(): Promise<void> {
    const { signal } = this.ending;
    try {
      await this.inTurn(() => this.grant());
      if (!signal.aborted) await once(signal, 'abort');
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    if (signal.reason instanceof CowproxyError) throw signal.reason;
  }

  /** The holder has done the step that it was asked for. */
  proceed(): void {
    if (this.steps.emit('done')) return;
    const remedy = 'Call this once after each "probe" or "prepare" event.';
    throw new CowproxyError('conflict', 'the lease is not waiting for its holder', remedy);
  }

  label(operation: string | null): Promise<void> {
    return this.inTurn(async () => {
      await setLane(this.lending.db, await this.requireLane(), { session: this.session, operation });
    });
  }

  /** `late` is how many seconds the app is known to take before a background write. */
  settle(late: number): Promise<void> {
    return this.inTurn(() => this.awaitSettled(late));
  }

  /** Settles and gives the lane back. The session stays until the lease ends. */
  finish(late: number): Promise<void> {
    return this.inTurn(() => this.awaitSettled(late).finally(() => this.giveLaneBack()));
  }

  end({ keep = false, reason }: { readonly keep?: boolean; readonly reason?: CowproxyError } = {}): Promise<void> {
    if (keep) this.scratch.delete(this.session);
    this.ending.abort(reason);
    this.ended ??= this.inTurn(async () => {
      const { db, stopping } = this.lending;
      // What the app still writes for this case must not land in the next. If it never stops, the next will say so.
      if (this.held?.at) await awaitQuiet(db, this.held.at, this.terms.settle, stopping).catch(() => {});
      await this.giveLaneBack();
      for (const session of this.scratch) await discardSession(db, session).catch(unlessGone);
    });
    return this.ended;
  }

  private async grant(): Promise<void> {
    const { db } = this.lending;
    const { truth, kept, name, prepare, settle } = this.terms;
    const { signal } = this.ending;
    const lane = await this.borrowLane();
    await this.requireEvidence(lane);
    let source = this.terms.from ?? (await this.importStart());
    if (prepare) {
      // The case forks from here, so it sees what was prepared but is not scored for it.
      const preparation = `${this.prefix}/before`;
      await this.enter(lane, { name: preparation }, source);
      await this.ask('prepare', lane, signal);
      await awaitQuiet(db, preparation, settle, signal);
      source = preparation;
    }
    await this.enter(lane, { name: this.session, truth, kept }, source);
    if (name !== undefined) this.scratch.delete(name);
    this.tell({ event: 'granted', id: this.id, lane, session: this.session });
  }

  private async borrowLane(): Promise<string> {
    const { db, lender } = this.lending;
    const { wait, settle } = this.terms;
    const names = this.terms.lanes.map(({ name }) => name);
    const loan = await lender.borrow(names, wait * 1000, this.ending.signal);
    if (!loan) {
      const message = `no lane came free within ${wait} s: ${names.map((name) => `"${name}"`).join(', ')}`;
      throw new CowproxyError('conflict', message, 'A lease, an eval or a record has each. Wait longer, or add lanes.');
    }
    this.held = { loan, earlier: loan.lane };
    this.endIfLost(loan);
    const earlier = await findLaneSession(db, loan.lane);
    // A sidecar that was killed leaves a lane in the session of a case, which may still be at work.
    if (SCRATCH_NAME.test(earlier)) await awaitQuiet(db, earlier, settle, this.ending.signal);
    else this.held = { loan, earlier };
    return loan.lane;
  }

  private endIfLost(loan: Loan): void {
    const message = `the lease of lane "${loan.lane}" was lost with the sidecar's connection to PostgreSQL`;
    const lose = (): void => {
      if (this.held) this.ending.abort(new CowproxyError('unavailable', message, 'Run the case again.'));
    };
    if (loan.lost.aborted) lose();
    loan.lost.addEventListener('abort', lose, { signal: this.ending.signal });
  }

  private async requireEvidence(lane: string): Promise<void> {
    const { db, probing } = this.lending;
    const { signal } = this.ending;
    const evidence = this.terms.lanes.find(({ name }) => name === lane)?.evidence;
    if (evidence === 'connection') await requireConnection(db, lane);
    if (evidence !== 'probe') return;
    const session = `${this.prefix}/probe`;
    const probe = async (): Promise<void> => {
      const message = `the probe of lane "${lane}" did not finish within ${PROBE_SECONDS} s`;
      const tooSlow = new CowproxyError('unavailable', message, 'Check that the app is running.');
      const timer = setTimeout(() => this.ending.abort(tooSlow), PROBE_SECONDS * 1000);
      await this.ask('probe', lane, signal).finally(() => clearTimeout(timer));
    };
    await this.enter(lane, { name: session }, undefined);
    await probing(() => requireProbeOnLane(db, { lane, session }, probe, signal));
  }

  private async importStart(): Promise<string | undefined> {
    const { start } = this.terms;
    if (!start) return undefined;
    const name = `${this.prefix}/start`;
    const { outdated } = await this.lending.threads.run('importFile', { text: start.text, name, sealed: false });
    this.scratch.add(name);
    if (outdated === null) return name;
    const message = `the starting state ${start.name} no longer fits the database: ${outdated}`;
    throw new CowproxyError('conflict', message, 'Record it again.');
  }

  private async enter(lane: string, session: NewSession, source: string | undefined): Promise<void> {
    const { db } = this.lending;
    await (source === undefined ? createSession(db, session) : forkSession(db, source, session));
    this.scratch.add(session.name);
    this.ending.signal.throwIfAborted();
    if (this.held) this.held.at = session.name;
    await setLane(db, lane, { session: session.name });
  }

  private async ask(step: Step, lane: string, signal: AbortSignal): Promise<void> {
    const done = once(this.steps, 'done', { signal });
    this.tell({ event: step, id: this.id, lane });
    await done;
  }

  private async awaitSettled(late: number): Promise<void> {
    const { db, stopping } = this.lending;
    const { quiet, limit } = this.terms.settle;
    await this.requireLane();
    await awaitQuiet(db, this.session, { quiet: Math.max(quiet, late), limit: limit + late }, stopping);
    // A transaction that has written and is still open would commit after the score.
    await withLockedSession(db, this.session, async () => {});
    await this.requireLane();
  }

  private async requireLane(): Promise<string> {
    const { reason } = this.ending.signal;
    if (reason instanceof CowproxyError) throw reason;
    if (!this.held) throw new CowproxyError('conflict', 'the lease has given its lane back', 'Take a new lease.');
    const { lane } = this.held.loan;
    if ((await findLaneSession(this.lending.db, lane)) === this.session) return lane;
    const remedy = 'Label operations through the lease, and leave the lane alone.';
    throw new CowproxyError('conflict', `something else moved lane "${lane}" to another session`, remedy);
  }

  private async giveLaneBack(): Promise<void> {
    const { db } = this.lending;
    const { held } = this;
    this.held = undefined;
    if (!held) return;
    try {
      // If the lock was lost, the lane may be someone else's by now.
      const isOurs = (await findLaneSession(db, held.loan.lane)) === held.at;
      if (isOurs) await setLane(db, held.loan.lane, { session: held.earlier });
    } finally {
      await held.loan.giveBack();
    }
  }
}

function unlessGone(error: unknown): void {
  if (!(error instanceof CowproxyError && error.kind === 'not-found')) throw error;
}
