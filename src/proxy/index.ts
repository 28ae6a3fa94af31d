import type { ProxyOptions, RunningProxy } from './options.js';

export type {
  BindingDirectory,
  CatalogSource,
  LaneTarget,
  Limits,
  OperationPiece,
  ProxyObserver,
  ProxyOptions,
  RunningProxy,
  Unbound,
} from './options.js';
export { DEFAULT_LIMITS } from './options.js';

/** Rejects with a CowproxyError if the address cannot be listened on or the TLS files are unusable. */
export async function startProxy(_options: ProxyOptions): Promise<RunningProxy> {
  throw new Error('the proxy is not built yet');
}
