import { stringify } from 'yaml';
import type { AppGuess } from './guess.js';

const scalar = (text: string): string => stringify(text, { lineWidth: 0, blockQuote: false }).trimEnd();

/** The text of a new suite. What could not be guessed is in it as a comment. */
export function firstSuite(app: AppGuess | undefined, database: string | undefined): string {
  // A guessed migration is only proposed: in an app that ignores DATABASE_URL it would change the app's own database.
  const filling = database ? `database: ${scalar(database)}` : `# database: ${app?.migration ?? 'dump.sql'}`;
  return `# A cowproxy suite. Commands run in this folder.
version: 1

# A dump, or a command that migrates and seeds the database at DATABASE_URL. Each run gets a throwaway PostgreSQL
# with that in it. Without this entry, runs use the database of COW_UPSTREAM_URL.
${filling}

# cowproxy starts the app with PORT, DATABASE_URL and the PG* variables set, afresh for each trial.
# Only the database is isolated, so turn off mail and webhooks.
${appEntry(app)}

# What agents are asked to do. "cowproxy record" has you do each one correctly, once.
workflows:
  first-task:
    prompt: Say here what to do, as a user of the app would.
    # script: ./first-task.sh   # does it in your place, at $APP_URL
    # answer: { sql: SELECT count(*) FROM orders }   # for a question

# An agent is any command. It gets the prompt on its standard input, and finds the app at $APP_URL.
# agents:
#   mine:
#     command: python3 agent.py

# How often each agent tries each workflow.
trials: 3

# "cowproxy eval" exits with 2 if an agent passes a lower share of its trials.
thresholds:
  pass: 0.9
`;
}

function appEntry(app: AppGuess | undefined): string {
  if (!app) return '# app:\n#   command: ./server --port $PORT';
  const env = Object.entries(app.env ?? {}).map(([name, text]) => `    ${name}: ${scalar(text)}`);
  return [
    'app:',
    `  # Guessed from ${app.clue}. If the app has a cache or a job worker, make this a list that starts those too.`,
    `  command: ${scalar(app.command)}`,
    ...(env.length > 0 ? ['  env:', ...env] : []),
    '  # ready: /health   # a path that answers once the app is up',
    '  # instances: 4     # how many trials run at a time',
    '  # restart: never   # faster, if the app keeps nothing in memory',
  ].join('\n');
}
