import { mean } from '../collections.js';
import { CowproxyError } from '../errors.js';
import type { Recording, Shape } from '../recording/types.js';
import { allowedChanges, withAllowedColumns, withConditions } from './allowance.js';
import { ValueComparer } from './compare/values.js';
import { diffOf, isRight } from './diff.js';
import { withStaleness } from './drift/staleness.js';
import { NO_DRIFT } from './drift/types.js';
import { findingsOf } from './findings/index.js';
import { Effort, requireScorableSize } from './limits.js';
import { listForgiven } from './noise/forgiven.js';
import { Prompt } from './noise/prompt.js';
import type { Denoised } from './noise/rows.js';
import { withoutNoise } from './noise/rows.js';
import { markUpkeep } from './noise/upkeep.js';
import { concealSecrets, concealWrites } from './privacy/conceal.js';
import { revealShared } from './privacy/reveal.js';
import { Secrets } from './privacy/secrets.js';
import { agentCowMethod } from './profiles/agent-cow.js';
import { defaultMethod } from './profiles/default.js';
import type { Method } from './profiles/method.js';
import { refusalsOf } from './refusals.js';
import { describeChange, detourOf, finalChanges, literalChange } from './rows/changes.js';
import type { History } from './rows/history.js';
import { readHistories, writersOf } from './rows/history.js';
import { describeTables, type ScoredTable } from './rows/tables.js';
import type { Rules } from './rules.js';
import {
  type OperationScore,
  PROFILES,
  type Profile,
  type RowChange,
  SCORING_VERSION,
  type Score,
  type ScoreOptions,
} from './types.js';
import { ruleWarnings } from './unfit-rules.js';
import { scoreOperations, similarityOf, structOf } from './utilities.js';
import { driftWarnings, shapeWarnings } from './warnings.js';

const METHODS: Record<Profile, Method> = { default: defaultMethod, 'agent-cow': agentCowMethod };

/**
 * Scores an agent's session against a truth. Of several accepted truths the best counts: one that passes, else one
 * that is stale, else the highest `overall`. It does no I/O and runs to its end, so a server calls it in a worker thread.
 */
export function score(agent: Recording, truth: Recording | readonly Recording[], options: ScoreOptions = {}): Score {
  const truths = [truth].flat();
  if (truths.length === 0)
    throw new CowproxyError('invalid', 'there is no truth to score against', 'Give at least one.');
  if (options.profile !== undefined && !PROFILES.includes(options.profile)) {
    const message = `there is no profile ${JSON.stringify(options.profile)}`;
    throw new CowproxyError('invalid', message, `Use one of: ${PROFILES.join(', ')}.`);
  }
  for (const { session, writes } of [agent, ...truths]) requireScorableSize(session, writes.length);
  const rank = ({ pass, undecided }: Score): number => (pass ? 2 : Number(undecided !== undefined));
  return truths
    .map((each, n) => {
      const [ours, theirs] = comparable(agent, each, options.rules ?? {});
      const prompt = options.prompt ?? each.prompt;
      const result = scoreAgainst(ours, theirs, { ...options, prompt });
      return withStaleness(result, theirs, ours, options.drifts?.[n] ?? NO_DRIFT, prompt);
    })
    .reduce((best, next) => ((rank(next) - rank(best) || next.overall - best.overall) > 0 ? next : best));
}

/** All that a session changed, row by row, bookkeeping included. Secrets are digests. */
export function netChanges(whole: Recording, { rules = {} }: Pick<ScoreOptions, 'rules'> = {}): RowChange[] {
  requireScorableSize(whole.session, whole.writes.length);
  const writes = concealWrites(whole.writes, Secrets.of([whole], rules));
  const [recording] = revealShared([{ ...whole, writes }], rules) as [Recording];
  const histories = readHistories(recording, describeTables([recording], rules), defaultMethod.covers);
  return finalChanges(histories, literalChange).map(describeChange);
}

/** Nothing that is made from these can show a secret. */
function comparable(agent: Recording, truth: Recording, rules: Rules): [agent: Recording, truth: Recording] {
  const secrets = Secrets.of([agent, truth], rules);
  return revealShared([concealSecrets(agent, secrets), concealSecrets(truth, secrets)], rules) as [
    Recording,
    Recording,
  ];
}

function scoreAgainst(recording: Recording, truthRecording: Recording, options: ScoreOptions): Score {
  const { profile = 'default', rules = {} } = options;
  const method = METHODS[profile];
  const prompt = new Prompt(options.prompt);
  const values = new ValueComparer(options, new Effort(), prompt);
  const tables = describeTables([truthRecording, recording], rules, prompt);
  const [truthSession, session] = readSessions([truthRecording, recording], tables, method, prompt);
  const writers = writersOf(recording, session.histories);
  const refusals = refusalsOf(recording, truthRecording);
  const refusedWrites = refusals.filter(({ wouldWrite }) => wouldWrite);
  // The figures of agent-cow are the library's, which knows nothing of refusals.
  const attempts = profile === 'default' ? refusedWrites : [];
  const required = finalChanges(truthSession.histories, method.reduce);
  const agent = finalChanges(session.histories, method.reduce);

  const { mayChange } = options;
  const truth = mayChange
    ? [...required, ...allowedChanges(agent, method.match(required, agent, values), mayChange)]
    : required;
  const matches = method
    .match(truth, agent, values)
    .map((match) => (mayChange ? withAllowedColumns(match, mayChange) : match));
  const { operations, exactUtilities } = scoreOperations(
    { recording, histories: session.histories, writers, truth, matches, attempts },
    method,
    values,
  );
  const diff = diffOf(truth, agent, matches, values);
  const detours = session.histories.flatMap((history) => detourOf(history) ?? []);

  const matched = matches.length;
  const made = agent.length + attempts.length;
  const struct = structOf(matched, truth.length, made);
  const content = mean(matches.map(similarityOf)) ?? Number(truth.length + made === 0);
  const precision = made === 0 ? 1 : matched / made;
  const recall = truth.length === 0 ? 1 : matched / truth.length;
  const weights = rules.weights ?? { struct: 1, content: 1 };
  const wroteForbidden = recording.writes.some(({ shape }) => tables.get(shape)?.forbidden);
  const pass = diff.every(isRight) && refusedWrites.length === 0 && !wroteForbidden;
  const result: Score = {
    version: SCORING_VERSION,
    profile,
    session: recording.session,
    truth: truthRecording.session,
    pass,
    overall: (weights.struct * struct + weights.content * content) / (weights.struct + weights.content),
    struct,
    content,
    precision,
    recall,
    f1: precision + recall === 0 ? 0 : (2 * precision * recall) / (precision + recall),
    efficiency: efficiencyOf(operations, writersOf(truthRecording, truthSession.histories).length),
    counts: { matched, missing: truth.length - matched, extra: made - matched },
    operations,
    exactUtilities,
    findings: findingsOf({
      recording,
      truth: truthRecording,
      writers,
      tables,
      diff,
      detours,
      refusedWrites,
    }),
    warnings: [
      ...(options.rulesChecked ? [] : ruleWarnings(rules, tables.keys())),
      ...shapeWarnings(tables.values()),
      ...driftWarnings(truthSession.histories, session.histories),
    ],
    diff,
    forgiven: method.knowsNoise ? listForgiven(truthSession, session, matches) : [],
    detours,
    refusals,
    ...((recording.titles || truthRecording.titles) && {
      titles: { truth: truthRecording.titles, agent: recording.titles },
    }),
  };
  return withConditions(result, options.conditions ?? [], required.length > 0);
}

function readSessions(
  recordings: readonly [truth: Recording, agent: Recording],
  tables: Map<Shape, ScoredTable>,
  method: Method,
  prompt: Prompt,
): [truth: Denoised, agent: Denoised] {
  markUpkeep(tables, recordings);
  const [truth = [], agent = []] = recordings.map((recording) => readHistories(recording, tables, method.covers));
  const whole = (histories: History[]): Denoised => ({ histories, noise: new Map() });
  return method.knowsNoise ? withoutNoise(truth, agent, prompt) : [whole(truth), whole(agent)];
}

function efficiencyOf(operations: readonly OperationScore[], truthOperations: number): number {
  if (operations.length === 0) return 1;
  const wasted = operations.filter((operation) => operation.wasted).length;
  return Math.min(1, truthOperations / operations.length) * (1 - wasted / operations.length);
}
