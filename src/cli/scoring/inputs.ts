// The sessions and rules that a command is given.

import { stat } from 'node:fs/promises';
import { type Command, Option } from 'commander';
import { readRecording } from '../../files/recording.js';
import { loadRules } from '../../files/rules.js';
import { PROFILES, type Profile, type Recording, type Score, type ScoreOptions, score } from '../../scoring/index.js';
import { loadRecording, loadTruth } from '../../store/index.js';
import { type UpstreamOptions, upstreamOption, withDatabase } from '../upstream.js';
import { collect } from '../values.js';

export const SESSION_HELP = "a session's name, or a file from `session export`";

export interface RulesFlags extends UpstreamOptions {
  readonly rules?: string | undefined;
}

export interface ScoringFlags extends RulesFlags {
  readonly truth?: string[] | undefined;
  readonly profile: Profile;
}

function rulesOption(): Option {
  return new Option('--rules <file>', 'a YAML file of scoring rules').env('COW_RULES');
}

export function addScoringOptions(command: Command, { needsTruth }: { needsTruth: boolean }): Command {
  const truth = new Option('--truth <session>', `${SESSION_HELP}; repeat it for each accepted truth`)
    .argParser(collect)
    .makeOptionMandatory(needsTruth);
  return command
    .argument('<session>', SESSION_HELP)
    .addOption(truth)
    .addOption(new Option('--profile <name>', 'how to score').choices(PROFILES).default('default'))
    .addOption(rulesOption())
    .addOption(upstreamOption());
}

export async function readRules({ rules }: RulesFlags): Promise<ScoreOptions> {
  return rules === undefined ? {} : loadRules(rules);
}

/** The database is opened only for a name that is no file. */
export async function readSession(name: string, flags: UpstreamOptions, load = loadRecording): Promise<Recording> {
  const isFile = await stat(name).then(
    (entry) => !entry.isDirectory(),
    () => false,
  );
  if (isFile || (!flags.upstream && name.endsWith('.json'))) return readRecording(name);
  return withDatabase(flags, (db) => load(db, name));
}

export async function scoreSession(name: string, flags: ScoringFlags): Promise<{ agent: Recording; result: Score }> {
  const options = { ...(await readRules(flags)), profile: flags.profile };
  const agent = await readSession(name, flags);
  const truths: Recording[] = [];
  for (const truth of flags.truth ?? []) truths.push(await readSession(truth, flags, loadTruth));
  return { agent, result: score(agent, truths, options) };
}
