import { type Logger, pino } from 'pino';
import { CowproxyError } from '../../errors.js';
import { readText } from '../../files/text.js';
import {
  type Closable,
  type ScoringOptions,
  type SidecarOptions,
  startScoring,
  startSidecar,
} from '../../sidecar/index.js';
import { stopSignal } from '../signals.js';
import { upstreamUrl } from '../upstream.js';
import { limitsOf, type ServeFlags, type WorkerFlags } from './flags.js';

export async function serve(flags: ServeFlags): Promise<void> {
  const scoring = scoringOptions(flags);
  const sidecar = await startSidecar({ ...flags, ...scoring, tls: await readTls(flags), limits: limitsOf(flags) });
  scoring.logger.info({ listen: sidecar.address, http: sidecar.httpUrl, unbound: flags.unbound }, 'ready');
  await runUntilStopped(sidecar, scoring.logger);
}

export async function work(flags: WorkerFlags): Promise<void> {
  const options = scoringOptions(flags);
  const worker = await startScoring(options);
  options.logger.info('ready');
  await runUntilStopped(worker, options.logger);
}

function scoringOptions(flags: WorkerFlags): ScoringOptions {
  return {
    upstream: upstreamUrl(flags),
    rules: flags.rules,
    sessionTtlMilliseconds: flags.sessionTtl,
    logger: pino({ level: flags.logLevel }, process.stderr),
  };
}

async function readTls({ tlsCert, tlsKey, tlsRequired }: ServeFlags): Promise<SidecarOptions['tls']> {
  if (tlsCert && tlsKey) return { cert: await readText(tlsCert), key: await readText(tlsKey), required: tlsRequired };
  if (!(tlsCert || tlsKey || tlsRequired)) return undefined;
  throw new CowproxyError('invalid', 'TLS needs a certificate and its key', 'Give both --tls-cert and --tls-key.');
}

async function runUntilStopped(server: Closable, logger: Logger): Promise<void> {
  logger.info({ signal: await stopSignal() }, 'draining');
  await server.close();
  logger.info('stopped');
  // The job queue may be waiting to reconnect, and sets an exit code of its own when the app migrates its queue.
  process.exit(0);
}
