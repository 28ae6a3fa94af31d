import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { saveFile, saveJson } from '../../files/text.js';
import { explainDatabaseError } from '../../postgres/index.js';
import { formatRecording, type Recording } from '../../scoring/index.js';
import { redactTrial } from '../../scoring/privacy/redact.js';
import { Secrets } from '../../scoring/privacy/secrets.js';
import type { Attempt, TrialFiles } from '../results/run-directory.js';
import type { Agent } from '../suite/agents.js';
import type { Workflow } from '../suite/suite.js';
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
  { files, ...place }: Pick<SessionRun, 'lane' | 'keep' | 'examine'> & { files: TrialFiles },
): Promise<Attempt> {
  await rm(files.directory, { recursive: true, force: true });
  await mkdir(files.directory, { recursive: true });
  const log = await open(files.log, 'a');
  const session = harness.sessionName(workflow.name, agent.name, number);
  const env = { ...agent.env, COW_AGENT: agent.name, COW_TRIAL: String(number) };
  const { rules } = workflow.scoring;
  let secrets = new Secrets(rules);
  let seconds = 0;
  let ending: Pick<Attempt, 'ending' | 'problem'>;
  try {
    const take = { ...place, workflow, session, start, env, output: log.fd };
    const { result, recording } = await harness.perform(take, async (shell, label) => {
      const started = performance.now();
      const exit = await runLabelling(agent.command, shell, label);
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
    await log.close();
    await concealFile(files.log, secrets);
  }
  const attempt = { session, lane: place.lane.name, seconds, ...ending };
  // Written last: its presence is what marks the trial as done.
  await saveJson(files.attempt, attempt);
  return attempt;
}

/** An agent prints what the app told it. */
async function concealFile(path: string, secrets: Secrets): Promise<void> {
  async function* concealLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
    let unfinished = '';
    for await (const chunk of chunks) {
      const end = chunk.lastIndexOf('\n') + 1;
      if (end > 0) yield secrets.concealText(unfinished + chunk.slice(0, end));
      unfinished = end > 0 ? chunk.slice(end) : unfinished + chunk;
    }
    yield secrets.concealText(unfinished);
  }
  await pipeline(createReadStream(path, 'utf8'), concealLines, createWriteStream(`${path}.part`));
  await rename(`${path}.part`, path);
}

function endingOf({ status, timedOut, description }: Exit): Pick<Attempt, 'ending' | 'problem'> {
  if (status === 0) return { ending: 'finished', problem: null };
  const problem = `the agent ${description}`;
  if (timedOut) return { ending: 'timed-out', problem };
  return { ending: status !== null && BROKEN_STATUSES.includes(status) ? 'broken' : 'crashed', problem };
}
