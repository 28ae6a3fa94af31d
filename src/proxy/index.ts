export { startProxy } from './listener.js';
export type {
  BusyConnection,
  LanePort,
  Limits,
  OperationPiece,
  ProxyObserver,
  ProxyOptions,
  RunningProxy,
} from './options.js';
export { DEFAULT_LIMITS, withDefaultLimits } from './options.js';
