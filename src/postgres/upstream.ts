import pg from 'pg';
import { parse } from 'pg-connection-string';
import { CowproxyError } from '../errors.js';
import { TOKEN_SETTING } from '../settings.js';
import { connectionConfig } from './connection.js';
import { unreachable } from './failures.js';

/**
 * Fails with a clear error unless `url` leads straight to a PostgreSQL database that accepts us. Returns the URL to give
 * the driver, which would otherwise read `sslmode` differently from libpq and from the proxy.
 */
export async function requireReachable(url: string): Promise<string> {
  const mode = sslModeOf(url);
  if (mode !== 'prefer' && mode !== 'allow') return probe(withSslMode(url, mode));
  return probe(withSslMode(url, 'prefer')).catch((error: Error) => {
    // The driver does not fall back by itself, and gives this error no code.
    if (!error.message.endsWith('does not support SSL connections')) throw error;
    return probe(withSslMode(url, 'disable'));
  });
}

function sslModeOf(url: string): string {
  // The URL may hold a password, so it is not repeated.
  const malformed = new CowproxyError(
    'invalid',
    'the upstream is not a PostgreSQL URL',
    'Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.',
  );
  if (!/^postgres(ql)?:\/\/[^#]*$/.test(url)) throw malformed;
  try {
    const { sslmode, ssl } = parse(withParameters(url, 'uselibpqcompat=true'));
    return String(sslmode ?? process.env.PGSSLMODE ?? (ssl === true ? 'verify-full' : 'prefer'));
  } catch (error) {
    if (error instanceof TypeError || error instanceof URIError) throw malformed;
    // A certificate file that the URL names is read at this point too.
    throw new CowproxyError('invalid', `cannot use the upstream URL: ${(error as Error).message}`, 'Correct the URL.');
  }
}

function withSslMode(url: string, mode: string): string {
  // `no-verify` is the driver's own mode, and it knows it only when it is not imitating libpq.
  return withParameters(url, `uselibpqcompat=true&sslmode=${mode === 'no-verify' ? 'prefer' : mode}`);
}

/** Of two parameters with one name, the driver takes the later. */
function withParameters(url: string, parameters: string): string {
  return `${url}${url.includes('?') ? '&' : '?'}${parameters}`;
}

async function probe(url: string): Promise<string> {
  const client = new pg.Client(connectionConfig(url));
  try {
    await client.connect().catch((error: Error) => {
      throw unreachable(error, client);
    });
    const { rows } = await client.query('SELECT current_setting($1, true) AS token', [TOKEN_SETTING]);
    if (rows[0].token === null) return url;
    throw new CowproxyError(
      'invalid',
      `the upstream at ${client.host}:${client.port} is itself a cowproxy`,
      'Give --upstream the address of PostgreSQL. Only the app connects to the proxy.',
    );
  } finally {
    await client.end();
  }
}
