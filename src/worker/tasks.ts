// The work that is too heavy for the thread that relays traffic. Each task returns text or a little data, since what
// crosses between threads is copied.

import type { LoadedRules } from '../files/rules.js';
import type { Database } from '../postgres/index.js';
import { scoreMarkdown } from '../report/markdown.js';
import { scorePage } from '../report/score-page.js';
import type { SessionPageOptions } from '../report/session-page.js';
import { sessionPage } from '../report/session-page.js';
import {
  formatRecording,
  netChanges,
  type Profile,
  parseRecording,
  type Recording,
  type Score,
  score,
} from '../scoring/index.js';
import { readDrifts } from '../store/drift.js';
import {
  type ImportOptions,
  importSession,
  loadRecording,
  loadTruth,
  type ScoreSummary,
  type Session,
} from '../store/index.js';
import {
  Judging,
  type LearningRequest,
  LIMITS,
  type TrialRequest,
  type TruthRequest,
  type VerdictRequest,
} from './judging.js';

export interface ScoreRequest {
  readonly session: string;
  readonly truths: readonly string[];
  readonly profile?: Profile | undefined;
  readonly prompt?: string | undefined;
}

export class Tasks {
  private readonly judging: Judging;

  constructor(
    private readonly db: Database,
    private readonly rules: LoadedRules | undefined,
  ) {
    this.judging = new Judging(db, rules);
  }

  async idle(): Promise<void> {}

  async scoreJson(comparison: ScoreRequest): Promise<string> {
    return JSON.stringify(await this.score(comparison));
  }

  async scoreSummary(comparison: ScoreRequest): Promise<ScoreSummary> {
    const { struct, content, overall, pass, undecided, counts, operations } = await this.score(
      comparison,
      undefined,
      true,
    );
    const utilities = operations.map(({ number, label, struct, content }) => ({ number, label, struct, content }));
    return { struct, content, overall, pass, ...(undecided && { undecided }), counts, operations: utilities };
  }

  async scoreMarkdown(comparison: ScoreRequest): Promise<string> {
    return scoreMarkdown(await this.score(comparison));
  }

  /** With no truth, the page shows the session's changes. */
  async page(request: ScoreRequest & SessionPageOptions): Promise<string> {
    const hasTruth = request.truths.length > 0;
    const agent = await loadRecording(this.db, request.session, {
      ...LIMITS,
      withInherited: !hasTruth,
      withTitles: true,
    });
    const options = { ...request, rules: this.rules?.rules };
    return hasTruth
      ? scorePage(await this.score(request, agent), agent, options)
      : sessionPage(agent, netChanges(agent, this.rules), options);
  }

  async changesJson(session: string): Promise<string> {
    return JSON.stringify(netChanges(await this.load(session, true), this.rules));
  }

  async exportFile(session: string): Promise<string> {
    return formatRecording(await this.load(session));
  }

  async importFile({ text, ...options }: ImportOptions & { readonly text: string }): Promise<Session> {
    return importSession(this.db, parseRecording(text, 'the request body'), options);
  }

  async verdictJson(request: VerdictRequest): Promise<string> {
    return JSON.stringify(await this.judging.verdict(request));
  }

  trialFile(request: TrialRequest): Promise<string> {
    return this.judging.trialFile(request);
  }

  truthFile(request: TruthRequest): Promise<string> {
    return this.judging.truthFile(request);
  }

  learnedFile(request: LearningRequest): Promise<string> {
    return this.judging.learn(request);
  }

  private load(session: string, withInherited = false): Promise<Recording> {
    return loadRecording(this.db, session, { ...LIMITS, withInherited });
  }

  private async score(
    { session, truths, profile, prompt }: ScoreRequest,
    loaded?: Recording,
    isLive = false,
  ): Promise<Score> {
    const agent = loaded ?? (await this.load(session));
    const accepted = await Promise.all(
      truths.map((truth) => loadTruth(this.db, truth, { ...LIMITS, withTitles: Boolean(agent.titles) })),
    );
    // A live score is made after every write, so it reads production by key alone.
    const drifts = await readDrifts(this.db, accepted, agent, { prompt, withNewcomers: !isLive });
    return score(agent, accepted, { ...this.rules, profile, prompt, drifts, rulesChecked: true });
  }
}
