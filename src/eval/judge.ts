import { readRecording } from '../files/recording.js';
import { saveFile, saveJson } from '../files/text.js';
import { scorePage } from '../report/score-page.js';
import { type Profile, type Recording, score } from '../scoring/index.js';
import { type Attempt, type ScoredTrial, trialFiles } from './run-directory.js';
import type { Workflow } from './suite.js';
import { readTruths } from './truths.js';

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

  /** Also writes the trial's score and its page. */
  async score(workflow: Workflow, agent: string, trial: number, attempt: Attempt): Promise<ScoredTrial> {
    const { ending, ...rest } = attempt;
    const identity = { workflow: workflow.name, agent, trial };
    if (ending === 'broken') {
      const nothing = { overall: 0, struct: 0, content: 0, truth: null, findings: [], warnings: [], operations: 0 };
      return { ...identity, outcome: ending, ...nothing, ...rest };
    }
    const files = trialFiles(this.run, workflow.name, agent, trial);
    const recording = await readRecording(files.recording);
    const result = score(recording, this.truths.get(workflow) ?? [], { ...workflow.scoring, profile: this.profile });
    const back = { href: '../../../../index.html', label: 'All workflows and agents' };
    await saveJson(files.score, result);
    await saveFile(files.page, scorePage(result, recording, { back }));
    const verdict = result.pass ? 'passed' : 'failed';
    return {
      ...identity,
      outcome: ending === 'finished' ? verdict : ending,
      overall: result.overall,
      struct: result.struct,
      content: result.content,
      truth: result.truth,
      findings: result.findings.map(({ kind, message }) => ({ kind, message })),
      warnings: result.warnings.map(({ message }) => message),
      operations: recording.operations.length,
      ...rest,
    };
  }
}
