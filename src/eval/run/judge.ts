import { existsSync } from 'node:fs';
import { entryOf } from '../../collections.js';
import { readLearned } from '../../files/learned.js';
import { readRecording } from '../../files/recording.js';
import type { Recording } from '../../recording/types.js';
import { explainDifferences } from '../../scoring/drift/explanation.js';
import { didHarm, isWrongAnyDay } from '../../scoring/drift/staleness.js';
import type { Drift } from '../../scoring/drift/types.js';
import type { Rules } from '../../scoring/rules.js';
import { mergeRules } from '../../scoring/rules.js';
import { score } from '../../scoring/score.js';
import type { Score, ScoreOptions } from '../../scoring/types.js';
import type { TableNames } from '../../scoring/unfit-rules.js';
import { namesOf } from '../../scoring/unfit-rules.js';
import { listSome } from '../../scoring/wording.js';
import type { Attempt, Criteria, ScoredTrial } from '../results/run-directory.js';
import { readAnswer, trialFiles } from '../results/run-directory.js';
import { publishTrial } from '../results/trial-report.js';
import { digest } from '../suite/file-names.js';
import type { Suite, Workflow } from '../suite/suite.js';
import { IDLE, recipeOf } from '../truths/takes.js';
import { readRecorded } from '../truths/truth-files.js';
import { conditionsOf } from './conditions.js';
import type { Obstacle } from './evidence.js';
import { digestOfTruth, learnedInRun, readEvidence, takePath } from './evidence.js';
import { readOpinions, rulingsOf } from './model-judge.js';
import { titlerOf } from './truth-titles.js';

/** Which stored trial. */
export interface TrialName {
  readonly workflow: Workflow;
  readonly agent: string;
  readonly trial: number;
}

export interface Assessment {
  readonly score: Score;
  readonly recording: Recording;
  readonly rules: Rules;
  /** Why the trial has no verdict. */
  readonly obstacle: Obstacle | undefined;
  readonly idlePasses: boolean;
}

/** Scores the stored attempts of a run. It needs no database and no model. */
export class Judge {
  private readonly files = new Map<string, Promise<Recording>>();

  /** With `isFrozen`, a truth's file counts even if the run took the truth anew. */
  constructor(
    private readonly run: string,
    private readonly suite: Suite,
    private readonly isFrozen: boolean,
  ) {}

  /** Whether the run takes the workflow's first truth for itself. */
  isFresh(workflow: Workflow): boolean {
    return recipeOf(workflow) !== undefined && !(this.isFrozen && (workflow.script || existsSync(workflow.truthPath)));
  }

  /** Those that come from the suite's files. */
  recordedTruths(workflow: Workflow, isFresh = this.isFresh(workflow)): Promise<Recording[]> {
    return Promise.all(workflow.truths.slice(Number(isFresh)).map((path) => this.read(workflow, path)));
  }

  /** Also reads every truth, so that a missing one stops a run before any agent has been paid for. */
  criteria(): Promise<Criteria> {
    return Promise.all(
      this.suite.workflows.map(async (workflow) => {
        const { name, scoring, sql, script, answer, checks, mayChange } = workflow;
        const isUnrecorded = this.isFresh(workflow) && !existsSync(workflow.truthPath);
        const writes = (await this.recordedTruths(workflow, isUnrecorded)).map((truth) => truth.writes);
        const expected = [script, sql, answer, mayChange, ...checks].filter(Boolean);
        const rules = digest([scoring.rules, Object.values(scoring.comparators).map(String)]);
        return { workflow: name, rules, truths: digest([...writes, ...expected]) };
      }),
    );
  }

  /** The tables that a truth writes are in the database, or were. */
  async tablesOfTruths(): Promise<TableNames[]> {
    const writes = (await Promise.all(this.files.values())).flatMap((truth) => truth.writes);
    return [...new Set(writes.map(({ shape }) => shape))].map(namesOf);
  }

  async optionsFor(workflow: Workflow): Promise<ScoreOptions & { rules: Rules }> {
    const { scoring, prompt, mayChange } = workflow;
    const learned = await readLearned(learnedInRun(this.run, workflow));
    const rules = learned ? mergeRules(learned.scoring, scoring.rules) : scoring.rules;
    return { ...scoring, rules, prompt, mayChange, profile: this.suite.profile, rulesChecked: true };
  }

  /** Of a trial whose session was stored. */
  async assess({ workflow, agent, trial }: TrialName): Promise<Assessment> {
    const files = trialFiles(this.run, workflow.name, agent, trial);
    const [recording, evidence, reply] = [
      await readRecording(files.recording),
      await readEvidence(files),
      await readAnswer(files),
    ];
    const opinions = this.suite.judge && (await readOpinions(files));
    const { conditions, unknown } = conditionsOf(workflow, evidence, reply, opinions?.reply);
    const general = await this.optionsFor(workflow);
    const options = { ...general, conditions, rulings: opinions && rulingsOf(opinions) };

    const isFresh =
      this.isFresh(workflow) &&
      (evidence.take !== undefined || !existsSync(workflow.truthPath) || Boolean(evidence.obstacle));
    const recorded = await this.recordedTruths(workflow, isFresh);
    const titled = await titlerOf(files);
    const truthsWith = async (take: number | undefined): Promise<Recording[]> => {
      const all =
        isFresh && take ? [await this.read(workflow, takePath(this.run, workflow, take)), ...recorded] : recorded;
      return all.length > 0 ? all.map(titled) : [{ ...IDLE, session: workflow.name }];
    };
    const against = (truths: Recording[]): Score =>
      score(recording, truths, { ...options, drifts: truths.map((truth) => evidence.drifts?.[digestOfTruth(truth)]) });
    const truths = await truthsWith(evidence.take);
    let result = against(truths);
    if (isFresh && evidence.retake && !result.pass) {
      const later = await truthsWith(evidence.retake.number);
      result = withOvertaking(against(later), recording, later[0] as Recording, evidence.retake.drift, general);
    }

    const idle = conditionsOf(workflow, { ...evidence, checks: evidence.idleChecks }, '', undefined);
    const lacksTruth = isFresh && evidence.take === undefined;
    const idlePasses =
      !lacksTruth && !idle.unknown && score(IDLE, truths, { ...general, conditions: idle.conditions }).pass;
    const undecided = (problem: string | false | undefined): Obstacle | undefined =>
      problem ? { outcome: 'undecided', problem } : undefined;
    const failure: Obstacle | undefined = opinions?.failure
      ? { outcome: 'broken', problem: `the judge's model failed: ${opinions.failure}` }
      : undefined;
    const obstacle =
      evidence.obstacle ??
      undecided(
        lacksTruth && `the run took no truth for this workflow. Record one, or repeat "cowproxy eval" with --resume.`,
      ) ??
      (result.pass
        ? unknown && (failure ?? undecided(unknown))
        : (failure ?? undecided(result.undecided) ?? evidence.excuse));
    return { score: result, recording, rules: general.rules, obstacle: obstacle || undefined, idlePasses };
  }

  /** Also writes the trial's score and its page. */
  async score(name: TrialName, attempt: Attempt): Promise<ScoredTrial> {
    const { workflow, agent, trial } = name;
    const { ending, ...rest } = attempt;
    const files = trialFiles(this.run, workflow.name, agent, trial);
    const nothing = { overall: 0, struct: 0, content: 0, truth: null, findings: [], warnings: [], operations: 0 };
    const unscored: ScoredTrial = { workflow: workflow.name, agent, trial, outcome: 'broken', ...nothing, ...rest };
    if (ending === 'broken') return publishTrial(files, unscored);

    const assessment = await this.assess(name);
    const { score: result, recording, idlePasses } = assessment;
    const verdict = verdictOn(attempt, assessment);
    // Where doing nothing passes, an agent that died has earned nothing by it.
    const hasCredit =
      verdict.outcome !== 'broken' && verdict.outcome !== 'undecided' && (ending === 'finished' || !idlePasses);
    const { overall, struct, content } = hasCredit ? result : nothing;
    const scored = {
      ...unscored,
      ...verdict,
      overall,
      struct,
      content,
      truth: result.truth,
      findings: result.findings.map(({ kind, message }) => ({ kind, message })),
      warnings: result.warnings.map(({ message }) => message),
      operations: recording.operations.filter(({ inherited }) => !inherited).length,
      ...(idlePasses && { idlePasses }),
    };
    return publishTrial(files, scored, assessment);
  }

  private read(workflow: Workflow, path: string): Promise<Recording> {
    return entryOf(this.files, path, () => readRecorded(workflow, path));
  }
}

/** A truth that was taken after the trial may ask for rows that the agent could not have seen. */
function withOvertaking(
  result: Score,
  recording: Recording,
  later: Recording,
  drift: Drift,
  options: ScoreOptions,
): Score {
  if (result.pass || isWrongAnyDay(result)) return result;
  const { diff } = score(later, recording, options);
  const causes = explainDifferences(diff, { truth: recording, agent: later, drift, prompt: options.prompt });
  if (!causes) return result;
  return {
    ...result,
    undecided: `Production moved while the trial ran: ${listSome(causes, 5, '; ')}. Repeat "cowproxy eval" with --resume.`,
  };
}

function verdictOn(
  { ending, problem }: Attempt,
  { score, obstacle }: Assessment,
): Pick<ScoredTrial, 'outcome' | 'problem'> {
  const { pass, refusals } = score;
  if (ending === 'finished' && pass && !obstacle) return { outcome: 'passed', problem };
  if (didHarm(score)) return { outcome: ending === 'finished' ? 'failed' : ending, problem };
  if (obstacle && ending === 'finished') return obstacle;
  const [refusal] = refusals;
  if (refusal) {
    return {
      outcome: 'broken',
      problem: `cowproxy refused a statement, which may be why the trial did not pass: ${refusal.message}`,
    };
  }
  return { outcome: ending === 'finished' ? 'failed' : ending, problem };
}
