// What other harnesses ask of the sidecar. Their truths and rules are files on their machine, and come with a request.

import { CowproxyError } from '../errors.js';
import { formatLearned } from '../files/learned.js';
import type { LoadedRules } from '../files/rules.js';
import type { Database } from '../postgres/index.js';
import type { Recording, Write } from '../recording/types.js';
import { scoreMarkdown } from '../report/markdown.js';
import { scorePage } from '../report/score-page.js';
import { type Verdict, verdictOf } from '../report/verdict.js';
import { answerCondition, answerFaults, type ExpectedText } from '../scoring/answers/faults.js';
import { calibrate } from '../scoring/calibration/calibrate.js';
import { formatRecording, type Profile, parseRecording, score } from '../scoring/index.js';
import { concealed } from '../scoring/privacy/conceal.js';
import { redactTrial, redactTruth } from '../scoring/privacy/redact.js';
import { failedWrites } from '../scoring/refusals.js';
import { formatTruth } from '../scoring/truth-file.js';
import { requireFittingAllowance } from '../scoring/unfit-rules.js';
import { readDrift } from '../store/drift.js';
import { listTables, loadRecording, loadTruth, showSession } from '../store/index.js';
import { type SentFile, type SentRules, withSentRules } from './sent-files.js';

/** Scoring holds a value many times over, and the sidecar's memory is the proxy's too. */
export const LIMITS = { rowMebibytes: 16 };

const IDLE: Recording = { session: 'no change', operations: [], writes: [] };

export interface VerdictRequest extends SentRules {
  /** A session's name, or what `trialFile` made of one. */
  readonly session: string | SentFile;
  readonly truths: readonly string[];
  readonly truthFiles: readonly SentFile[];
  readonly prompt?: string | undefined;
  readonly profile?: Profile | undefined;
  readonly mayChange?: readonly string[] | undefined;
  readonly answer?: ExpectedText | undefined;
  readonly reply?: string | undefined;
  readonly report?: 'html' | 'markdown' | undefined;
}

export interface TrialRequest extends SentRules {
  readonly session: string;
}

export interface TruthRequest extends TrialRequest {
  readonly title?: string | undefined;
  readonly prompt?: string | undefined;
  readonly allowEmpty?: boolean | undefined;
  readonly allowFailed?: boolean | undefined;
  /** An accepted truth of the same task. This one may be empty, or have a failed write, if that one does. */
  readonly earlier?: SentFile | undefined;
}

export interface LearningRequest extends SentRules {
  readonly takes: readonly SentFile[];
  readonly prompt?: string | undefined;
}

interface Trial {
  readonly agent: Recording;
  /** The writes that its session began with. */
  readonly prepared: readonly Write[];
}

export class Judging {
  constructor(
    private readonly db: Database,
    private readonly ownRules: LoadedRules | undefined,
  ) {}

  async verdict(request: VerdictRequest): Promise<Verdict> {
    const { db } = this;
    const { session, prompt, profile, mayChange, answer, reply = '', report } = request;
    const rules = await withSentRules(db, this.ownRules, request);
    if (mayChange) requireFittingAllowance(mayChange, await listTables(db));
    const { agent, prepared } = typeof session === 'string' ? await this.loadTrial(session) : parseTrial(session);
    const truths = await this.truthsOf(request);
    const drifts = [];
    for (const truth of truths)
      drifts.push(await readDrift(db, { truth, agent, prepared, prompt, withNewcomers: true }));
    const conditions = answer && [answerCondition(answerFaults(answer, [], reply), reply)];
    const result = score(agent, truths, {
      ...rules,
      prompt,
      profile,
      mayChange,
      conditions,
      drifts,
      rulesChecked: true,
    });
    if (!report) return verdictOf(result);
    const text = report === 'html' ? scorePage(result, agent, { rules: rules.rules }) : scoreMarkdown(result);
    return { ...verdictOf(result), report: text };
  }

  /** A session file, which also says what the session began with. Else those rows would seem gone from production. */
  async trialFile(request: TrialRequest): Promise<string> {
    const { rules } = await withSentRules(this.db, this.ownRules, request);
    const { agent, prepared } = await this.loadTrial(request.session);
    const asJson = (recording: Recording): object => JSON.parse(formatRecording(redactTrial(recording, rules)));
    const operations = agent.operations.map((operation) => ({ ...operation, statements: [] }));
    const start = prepared.length > 0 ? asJson({ session: agent.session, operations, writes: prepared }) : undefined;
    return JSON.stringify({ ...asJson(agent), prepared: start });
  }

  async truthFile(request: TruthRequest): Promise<string> {
    const { session, title = session, prompt, allowEmpty, allowFailed } = request;
    const options = { ...(await withSentRules(this.db, this.ownRules, request)), rulesChecked: true };
    const truth = { ...(await loadRecording(this.db, session, LIMITS)), prompt };
    const earlier = request.earlier && parse(request.earlier);

    const known = new Set(failedWrites(earlier ?? IDLE).map(({ error }) => error?.code));
    const failed = failedWrites(concealed(truth, options.rules)).find(({ error }) => !known.has(error?.code));
    if (failed && !allowFailed) {
      const remedy = 'The truth was not saved. If the app does this on purpose, allow a failed write.';
      throw new CowproxyError('invalid', `a write failed in the truth "${title}": ${failed.error?.message}`, remedy);
    }
    const isEmpty = (recording: Recording): boolean => score(IDLE, recording, options).counts.missing === 0;
    if (!allowEmpty && isEmpty(truth) && !(earlier && isEmpty(earlier))) {
      throw new CowproxyError(
        'invalid',
        `the truth "${title}" changes nothing, so an agent that does nothing would pass`,
        'Check that the work ran through the app. If the right thing is to change nothing, allow an empty truth.',
      );
    }
    return formatTruth(title, redactTruth(truth, options.rules));
  }

  /** The text of a learned file, from takes of one script. */
  async learn(request: LearningRequest): Promise<string> {
    const rules = await withSentRules(this.db, this.ownRules, request);
    const options = { ...rules, prompt: request.prompt, isScripted: true, rulesChecked: true };
    return formatLearned(calibrate(request.takes.map(parse), options), 0);
  }

  private async loadTrial(session: string): Promise<Trial> {
    const agent = await loadRecording(this.db, session, { ...LIMITS, withTitles: true });
    if (!agent.operations.some(({ inherited }) => inherited)) return { agent, prepared: [] };
    const { operations, writes } = await loadRecording(this.db, session, { ...LIMITS, withInherited: true });
    return { agent, prepared: writes.filter(({ operation }) => operations[operation]?.inherited) };
  }

  private async truthsOf({ session, truths: names, truthFiles, answer }: VerdictRequest): Promise<Recording[]> {
    const load = (name: string): Promise<Recording> => loadTruth(this.db, name, { ...LIMITS, withTitles: true });
    const given = [...(await Promise.all(names.map(load))), ...truthFiles.map(parse)];
    if (given.length > 0) return given;
    const own = typeof session === 'string' ? (await showSession(this.db, session)).truth : null;
    if (own !== null) return [await load(own)];
    if (answer) return [IDLE];
    throw new CowproxyError('invalid', 'there is no truth to judge by', "Give a truth's file, or a session's name.");
  }
}

function parse({ name, text }: SentFile): Recording {
  return parseRecording(text, name);
}

function parseTrial(file: SentFile): Trial {
  const agent = parse(file);
  const { prepared } = JSON.parse(file.text.trim());
  return { agent, prepared: prepared ? parseRecording(JSON.stringify(prepared), file.name).writes : [] };
}
