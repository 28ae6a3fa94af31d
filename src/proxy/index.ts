export { startProxy } from './listener.js';
export type {
  OperationPiece,
  ProxyObserver,
  ProxyOptions,
  RunningProxy,
} from './options.js';
export { DEFAULT_LIMITS } from './options.js';
