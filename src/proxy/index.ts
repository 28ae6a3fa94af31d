export { startProxy } from './listener.js';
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
