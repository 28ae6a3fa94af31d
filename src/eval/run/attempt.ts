import { mkdir, rm } from 'node:fs/promises';
import { Observer } from '../../agents/observer.js';
import { formatTranscript } from '../../agents/transcript.js';
import { saveFile, saveJson } from '../../files/text.js';
import { explainDatabaseError } from '../../postgres/index.js';
import { formatRecording, type Recording } from '../../scoring/index.js';
import { redactTrial } from '../../scoring/privacy/redact.js';
import { Secrets } from '../../scoring/privacy/secrets.js';
import type { Attempt, TrialFiles } from '../results/run-directory.js';
import type { Agent } from '../suite/agents.js';
import type { Workflow } from '../suite/suite.js';
import { type Ending, runAgent } from './agent.js';
import { openAgentOutput } from './agent-output.js';
import { addEvidence } from './evidence.js';
import type { Harness, SessionRun } from './harness.js';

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
  let observer: Observer | undefined;
  let seconds = 0;
  let ending: Ending;
  try {
    const take = { ...place, workflow, session, start, env, output: output.log };
    const { result, recording } = await harness.perform(take, async (shell, label) => {
      observer = new Observer({ label, maxTokens: agent.maxTokens, takesTurns: 'builtIn' in agent });
      const started = performance.now();
      return runAgent(agent, shell, observer, output).finally(() => {
        seconds = Math.round(performance.now() - started) / 1000;
      });
    });
    observer?.operations.attribute(recording.operations);
    await saveFile(files.recording, formatRecording(redactTrial(recording, rules)));
    secrets = Secrets.of([recording], rules);
    ending = result;
  } catch (error) {
    const failure = explainDatabaseError(error);
    if (!failure) throw error;
    ending = { ending: 'broken', problem: `${failure.message}. ${failure.remedy}` };
  } finally {
    observer?.withKeys(secrets);
    await output.close(secrets);
  }
  const conceal = (text: string): string => secrets.concealText(text);
  const transcript = observer?.conversation.transcript;
  if (transcript?.messages.length) await saveFile(files.transcript, formatTranscript(transcript, conceal));
  const lastError = observer?.conversation.lastError;
  if (ending.ending === 'finished' && lastError?.isOutage) {
    // Some agents apologise and exit with 0.
    const problem = conceal(`the agent stopped after its model failed (${lastError.message})`);
    await addEvidence(files, { excuse: { outcome: 'broken', problem } });
  }
  const attempt = {
    session,
    lane: place.lane.name,
    seconds,
    ...ending,
    problem: ending.problem && conceal(ending.problem),
  };
  // Written last: its presence is what marks the trial as done.
  await saveJson(files.attempt, attempt);
  return attempt;
}
