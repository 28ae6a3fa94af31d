import { mkdir, rm } from 'node:fs/promises';
import { saveFile, saveJson } from '../../files/text.js';
import { explainDatabaseError } from '../../postgres/index.js';
import { formatRecording, type Recording } from '../../scoring/index.js';
import { redactTrial } from '../../scoring/privacy/redact.js';
import { Secrets } from '../../scoring/privacy/secrets.js';
import type { Attempt, TrialFiles } from '../results/run-directory.js';
import type { Agent } from '../suite/agents.js';
import type { Workflow } from '../suite/suite.js';
import { openAgentOutput } from './agent-output.js';
import type { Harness, SessionRun } from './harness.js';
import { runLabelling } from './label-server.js';
import type { Exit } from './shell.js';

/** EX_TEMPFAIL, by which an agent blames its surroundings, and the shell's statuses for a command that cannot run. */
const BROKEN_STATUSES = [75, 126, 127];

export interface Trial {
  readonly workflow: Workflow;
  readonly start: Recording | undefined;
  readonly agent: Agent;
  /** From 1. */
  readonly number: number;
}

/** Lets the agent try the workflow once, and stores what it did. A failure of the harness is an ending like any other. */
export async function attemptTrial(
  harness: Harness,
  { workflow, start, agent, number }: Trial,
  { files, ...place }: Omit<SessionRun, 'workflow' | 'session' | 'start' | 'env' | 'output'> & { files: TrialFiles },
): Promise<Attempt> {
  await rm(files.directory, { recursive: true, force: true });
  await mkdir(files.directory, { recursive: true });
  const output = await openAgentOutput(files);
  const session = harness.sessionName(workflow.name, agent.name, number);
  const env = { ...agent.env, COW_AGENT: agent.name, COW_TRIAL: String(number) };
  const { rules } = workflow.scoring;
  let secrets = new Secrets(rules);
  let seconds = 0;
  let ending: Pick<Attempt, 'ending' | 'problem'>;
  try {
    const take = { ...place, workflow, session, start, env, output: output.log };
    const { result, recording } = await harness.perform(take, async (shell, label) => {
      const started = performance.now();
      const exit = await runLabelling(agent.command, { ...shell, output: [output.answer, output.log] }, label);
      output.flush();
      seconds = Math.round(performance.now() - started) / 1000;
      return exit;
    });
    await saveFile(files.recording, formatRecording(redactTrial(recording, rules)));
    secrets = Secrets.of([recording], rules);
    ending = endingOf(result);
  } catch (error) {
    const failure = explainDatabaseError(error);
    if (!failure) throw error;
    ending = { ending: 'broken', problem: `${failure.message}. ${failure.remedy}` };
  } finally {
    await output.close(secrets);
  }
  const attempt = { session, lane: place.lane.name, seconds, ...ending };
  // Written last: its presence is what marks the trial as done.
  await saveJson(files.attempt, attempt);
  return attempt;
}

function endingOf({ status, timedOut, description }: Exit): Pick<Attempt, 'ending' | 'problem'> {
  if (status === 0) return { ending: 'finished', problem: null };
  const problem = `the agent ${description}`;
  if (timedOut) return { ending: 'timed-out', problem };
  return { ending: status !== null && BROKEN_STATUSES.includes(status) ? 'broken' : 'crashed', problem };
}
