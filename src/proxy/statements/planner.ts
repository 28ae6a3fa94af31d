import { setTimeout as sleep } from 'node:timers/promises';
import type { Catalog } from '../../contract/catalog.js';
import type { Plan, Refusal } from '../../contract/plan.js';
import { refusedPlan } from '../../rewrite/index.js';
import type { BackendState } from '../backend/backend-state.js';
import type { Pipeline } from '../backend/pipeline.js';
import type { Step } from '../backend/request.js';
import { type Task, wait } from '../backend/task.js';
import type { Binder } from '../binding/binder.js';
import { sameNaming } from '../binding/naming.js';
import type { ProxyContext } from '../context.js';
import { DirectReads } from './direct-reads.js';
import { Prerequisites } from './prerequisites.js';
import * as refusals from './refusals.js';
import type { ClientText, Sql } from './source.js';

const REBUILD_WAIT_MILLISECONDS = 30_000;
/** The transaction's own locks may be what the rebuild is waiting for. */
const REBUILD_WAIT_IN_TRANSACTION_MILLISECONDS = 2000;

/** The overlay is built, then the tables are claimed, and a migration or a fault may send either round again. */
const ROUNDS = 6;

/** They name no table, so they run wherever the connection is and whatever the overlay is doing. */
const HOUSEKEEPING = ['', 'set', 'reset', 'show', 'discard', 'deallocate'];

/** Decides what the server is sent for each of a connection's statements. The binder must have settled. */
export class Planner {
  readonly direct: DirectReads;
  private readonly prerequisites: Prerequisites;
  private latest: { catalog: Catalog; key: string } | undefined;

  constructor(
    private readonly context: ProxyContext,
    private readonly pipeline: Pipeline,
    private readonly state: BackendState,
    private readonly binder: Binder,
  ) {
    this.direct = new DirectReads(context.options, pipeline, state);
    this.prerequisites = new Prerequisites(context.options, state);
  }

  get inProduction(): boolean {
    return this.binder.binding.place.kind === 'production';
  }

  /** Stays the same object for as long as names mean the same. */
  get meaning(): object {
    const { catalog } = this.context.options.watcher;
    const { key } = this.state.environment;
    if (this.latest?.catalog !== catalog || this.latest.key !== key) this.latest = { catalog, key };
    return this.latest;
  }

  /** It can go to production without being parsed. */
  passes(source: ClientText): boolean {
    const { state } = this;
    return this.inProduction && !source.watched && !state.provisional && state.environment.temporary.length === 0;
  }

  /** Plans the text of a Parse. There is no step if it passes unread. */
  *whole(source: ClientText): Task<Step | undefined> {
    return this.passes(source) ? undefined : yield* this.step(source.whole);
  }

  /** `isAlone`: it is sent at once, with nothing before it in its message. */
  *step(sql: Sql, isAlone = true): Task<Step> {
    const { binder } = this;
    if (sql.source.unreadable) return this.refused(sql, sql.source.unreadable);
    yield* sql.read(this.context.threads);
    const plan = this.inProduction ? undefined : yield* this.rewrite(sql, isAlone);
    const { effects } = plan ?? sql;
    const refusal = effects.bindsTo ? yield* this.objectionToBinding(effects.bindsTo) : undefined;
    if (refusal) return this.refused(sql, refusal);
    const command = effects.prepares === undefined ? plan?.command : undefined;
    return { sql, plan, binding: binder.binding, effects, command };
  }

  /** Whether `step` would give this one again, in which case it must be sent. Asking costs far less than starting a task. */
  stands({ sql, plan, binding, effects }: Step): boolean {
    const { watcher, directory } = this.context.options;
    const { binder, direct } = this;
    if (binding !== binder.binding || binder.objects || watcher.rebuilding || this.objectionTo(sql)) return false;
    const isFixed = !plan?.incomplete && (effects.bindsTo ?? effects.executes) === undefined;
    const written = direct.arePossible(binding.token) ? directory.written.cached(binding.token) : undefined;
    if (!isFixed || !plan || plan !== sql.knownPlan(watcher.catalog, this.state.environment, written)) return false;
    direct.repeat(binding.token, plan);
    return true;
  }

  /** A step that is about to run by itself. The block that LOCK TABLE becomes would not ask for a transaction. */
  alone(step: Step): Step {
    const misplaced = step.command === 'LOCK TABLE' && this.pipeline.idle;
    return misplaced ? this.refused(step.sql, refusals.LOCK_OUTSIDE_BLOCK) : step;
  }

  refused(sql: Sql, refusal: Refusal): Step {
    const plan = refusedPlan(refusal);
    return { sql, plan, binding: this.binder.binding, effects: plan.effects, command: undefined };
  }

  /** For a migration that the server knows of, and the watcher perhaps not yet. */
  *awaitRebuild(): Task {
    yield* this.awaitOverlay(this.context.options.watcher.refresh());
  }

  private *rewrite(sql: Sql, isAlone: boolean): Task<Plan> {
    const { watcher } = this.context.options;
    const { state, pipeline, direct, prerequisites } = this;
    const objection = this.objectionTo(sql);
    if (objection) return refusedPlan(objection);
    const { token } = this.binder.binding;
    const needsNothing = isHousekeeping(sql) || token === '';

    let isRefreshed = false;
    for (let round = 0; round < ROUNDS; round++) {
      if (watcher.rebuilding && !needsNothing && !(yield* this.awaitOverlay(watcher.rebuilding))) break;
      const mayBeDirect = isAlone && !needsNothing && direct.arePossible(token);
      const plan = yield* this.plan(sql, mayBeDirect ? yield* direct.begin(token) : undefined);
      const isInDoubt = plan.incomplete && !isRefreshed && !pipeline.aborted;
      const pending = isInDoubt || needsNothing ? undefined : prerequisites.pursue(token, plan);
      if (!isInDoubt && !pending) {
        if (mayBeDirect) direct.keep(plan);
        prerequisites.met(sql, plan);
        return plan;
      }
      if (mayBeDirect) direct.drop();
      if (pending) {
        if (yield* this.awaitOverlay(pending, REBUILD_WAIT_MILLISECONDS)) continue;
        break;
      }
      if (!(yield* this.awaitOverlay(watcher.refresh()))) break;
      isRefreshed = true;
      state.doubtTemporary();
      yield* this.binder.learn();
    }
    return refusedPlan(refusals.REBUILDING);
  }

  private *plan(sql: Sql, written: ReadonlySet<number> | undefined): Task<Plan> {
    const { watcher, logger } = this.context.options;
    try {
      const plan = yield* sql.plan(watcher.catalog, this.state.environment, written, this.context.threads);
      logger.debug({ statement: sql.text, rewritten: plan.sql }, 'rewrote a statement');
      return plan;
    } catch (error) {
      logger.error({ err: error }, 'the rewriter failed');
      return refusedPlan(refusals.REWRITER_FAILED);
    }
  }

  private objectionTo(sql: Sql): Refusal | undefined {
    const { binder } = this;
    const { binding } = binder;
    const objection = sql.controlsTransaction ? undefined : binder.takeObjection();
    if (objection) return objection;
    if (binding.place.kind === 'barred' && !isHousekeeping(sql) && !isSetConfig(sql)) {
      return binding.place.refusal;
    }
    if (this.state.get('session_replication_role') === 'replica' && !isHousekeeping(sql)) return refusals.REPLICA_ROLE;
    // The parser takes the setting to be on, and only a backslash reads differently when it is off.
    const nonstandard = this.state.get('standard_conforming_strings') === 'off' && sql.text.includes('\\');
    return nonstandard ? refusals.NONSTANDARD_STRINGS : undefined;
  }

  private *objectionToBinding(name: string): Task<Refusal | undefined> {
    const { pin } = this.binder;
    const naming = { kind: 'session', name } as const;
    if (pin) return sameNaming(pin, naming) ? undefined : refusals.pinned(pin, naming);
    const place = yield* this.binder.lookUp(naming);
    return place.kind === 'barred' ? place.refusal : undefined;
  }

  /** Whether the overlay became current in time. */
  private *awaitOverlay(
    current: Promise<unknown>,
    limit = this.pipeline.mayBeIdle ? REBUILD_WAIT_MILLISECONDS : REBUILD_WAIT_IN_TRANSACTION_MILLISECONDS,
  ): Task<boolean> {
    const timer = new AbortController();
    const outcome = Promise.race([current.then(() => true), sleep(limit, false, { signal: timer.signal, ref: false })]);
    return yield* wait(outcome.catch(() => false).finally(() => timer.abort()));
  }
}

function isHousekeeping(sql: Sql): boolean {
  return sql.controlsTransaction || HOUSEKEEPING.includes(sql.keyword);
}

function isSetConfig(sql: Sql): boolean {
  return sql.keyword === 'select' && sql.effects.changesEnvironment;
}
