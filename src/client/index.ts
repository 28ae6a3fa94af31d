export type { Verdict } from '../report/verdict.js';
export type { Lane, LaneTarget, NewSession, Session } from '../store/index.js';
export {
  type ClientOptions,
  CowproxyClient,
  type InSessionOptions,
  type LeaseOptions,
  type OpenSession,
} from './client.js';
export type { Criteria, RuleOptions, SentFile } from './criteria.js';
export { labelOperation } from './label.js';
export type { AppLane, LaneOptions } from './lanes.js';
export { currentLease, type Lease, type RecordOptions } from './lease.js';
