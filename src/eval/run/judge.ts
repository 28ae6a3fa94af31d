import { readRecording } from '../../files/recording.js';
import type { Recording } from '../../recording/types.js';
import { score } from '../../scoring/score.js';
import type { Profile, Score } from '../../scoring/types.js';
import { namesOf, type TableNames } from '../../scoring/unfit-rules.js';
import { type Attempt, type Criteria, type ScoredTrial, trialFiles } from '../results/run-directory.js';
import { publishTrial } from '../results/trial-report.js';
import { digest } from '../suite/file-names.js';
import type { Workflow } from '../suite/suite.js';
import { readTruths } from '../truths/truth-files.js';

/** Scores the stored attempts of a run. It needs no database. */
export class Judge {
  private constructor(
    private readonly run: string,
    private readonly profile: Profile,
    private readonly truths: ReadonlyMap<Workflow, Recording[]>,
  ) {}

  /** Reads every truth now, so that a missing one stops a run before any agent has been paid for. */
  static async load(run: string, workflows: readonly Workflow[], profile: Profile): Promise<Judge> {
    const truths = new Map<Workflow, Recording[]>();
    for (const workflow of workflows) truths.set(workflow, await readTruths(workflow));
    return new Judge(run, profile, truths);
  }

  get criteria(): Criteria {
    return [...this.truths].map(([{ name, scoring }, truths]) => ({
      workflow: name,
      rules: digest([scoring.rules, Object.values(scoring.comparators).map(String)]),
      truths: digest(truths.map(({ writes }) => writes)),
    }));
  }

  /** The tables that a truth writes are in the database, or were. */
  get tablesOfTruths(): TableNames[] {
    const writes = [...this.truths.values()].flat().flatMap((truth) => truth.writes);
    return [...new Set(writes.map(({ shape }) => shape))].map(namesOf);
  }

  /** Also writes the trial's score and its page. */
  async score(workflow: Workflow, agent: string, trial: number, attempt: Attempt): Promise<ScoredTrial> {
    const { ending, ...rest } = attempt;
    const files = trialFiles(this.run, workflow.name, agent, trial);
    const nothing = { overall: 0, struct: 0, content: 0, truth: null, findings: [], warnings: [], operations: 0 };
    const unscored: ScoredTrial = { workflow: workflow.name, agent, trial, outcome: 'broken', ...nothing, ...rest };
    if (ending === 'broken') return publishTrial(files, unscored);

    const recording = await readRecording(files.recording);
    const options = { ...workflow.scoring, profile: this.profile, prompt: workflow.prompt, rulesChecked: true };
    const result = score(recording, this.truths.get(workflow) ?? [], options);
    const verdict = verdictOn(attempt, result);
    const { overall, struct, content } = verdict.outcome === 'broken' ? nothing : result;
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
    };
    return publishTrial(files, scored, { score: result, recording, rules: options.rules });
  }
}

function verdictOn(
  { ending, problem }: Attempt,
  { pass, refusals, findings }: Score,
): Pick<ScoredTrial, 'outcome' | 'problem'> {
  if (ending === 'finished' && pass) return { outcome: 'passed', problem };
  const [refusal] = refusals;
  const didHarm =
    refusals.some(({ wouldWrite }) => wouldWrite) || findings.some(({ kind }) => kind === 'forbidden-write');
  if (refusal && !didHarm) {
    return {
      outcome: 'broken',
      problem: `cowproxy refused a statement, which may be why the trial did not pass: ${refusal.message}`,
    };
  }
  return { outcome: ending === 'finished' ? 'failed' : ending, problem };
}
