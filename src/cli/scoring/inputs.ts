// The sessions and rules that a command is given.

import { existsSync, statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { readRecording } from '../../files/recording.js';
import { loadRules } from '../../files/rules.js';
import { PROFILES, type Profile, type Recording, type Score, type ScoreOptions, score } from '../../scoring/index.js';
import type { Rules } from '../../scoring/rules.js';
import { requireFittingRules } from '../../scoring/unfit-rules.js';
import { readDrifts } from '../../store/drift.js';
import { confirmActivity, listTables, loadRecording, loadTruth } from '../../store/index.js';
import { type UpstreamOptions, upstreamOption, withDatabase } from '../upstream.js';
import { collect } from '../values.js';

export const SESSION_HELP = "a session's name, or a file from `session export`";

export interface RulesFlags extends UpstreamOptions {
  readonly rules?: string | undefined;
}

export interface ScoringFlags extends RulesFlags {
  readonly truth?: string[] | undefined;
  readonly profile: Profile;
  readonly prompt?: string | undefined;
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
    .option('--prompt <text>', 'what the agent was asked to do; a value that it gives is never noise')
    .addOption(rulesOption())
    .addOption(upstreamOption());
}

/** With a database at hand, a rule that fits nothing in it is an error. */
export async function readRules(flags: RulesFlags, sessions: readonly string[]): Promise<ScoreOptions> {
  if (flags.rules === undefined) return {};
  const loaded = await loadRules(flags.rules);
  if (sessions.every((name) => isFile(name, flags))) return loaded;
  requireFittingRules(loaded.rules, await withDatabase(flags, listTables));
  return { ...loaded, rulesChecked: true };
}

function isFile(name: string, { upstream }: UpstreamOptions): boolean {
  return (existsSync(name) && !statSync(name).isDirectory()) || (!upstream && name.endsWith('.json'));
}

/** The database is opened only for a name that is no file. */
export async function readSession(name: string, flags: UpstreamOptions, load = loadRecording): Promise<Recording> {
  if (isFile(name, flags)) return readRecording(name);
  return withDatabase(flags, (db) => confirmActivity(db).then(() => load(db, name)));
}

export async function scoreSession(
  name: string,
  flags: ScoringFlags,
  loading: { readonly withTitles?: boolean } = {},
): Promise<{ agent: Recording; result: Score; rules: Rules | undefined }> {
  const options = {
    ...(await readRules(flags, [name, ...(flags.truth ?? [])])),
    profile: flags.profile,
    prompt: flags.prompt,
  };
  const agent = await readSession(name, flags, (db, session) => loadRecording(db, session, loading));
  const truths: Recording[] = [];
  for (const truth of flags.truth ?? [])
    truths.push(await readSession(truth, flags, (db, session) => loadTruth(db, session, loading)));
  const drifts = isFile(name, flags)
    ? undefined
    : await withDatabase(flags, (db) => readDrifts(db, truths, agent, { prompt: flags.prompt, withNewcomers: true }));
  return { agent, result: score(agent, truths, { ...options, drifts }), rules: options.rules };
}
