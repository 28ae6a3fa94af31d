import type { SecureContext } from 'node:tls';
import type { Limits, ProxyOptions } from './options.js';
import type { ParserThreads } from './statements/parser-threads.js';
import type { SourceCache } from './statements/source.js';
import type { Upstream } from './transport/upstream.js';

/** What all of a proxy's connections share. */
export interface ProxyContext {
  readonly options: ProxyOptions;
  readonly limits: Limits;
  readonly upstream: Upstream;
  /** Present if clients may use TLS. */
  readonly secureContext: SecureContext | undefined;
  readonly sources: SourceCache;
  readonly threads: ParserThreads;
}
