export { Metrics } from './metrics.js';
export { type Address, type ApiOptions, requireSafeApi, startApi } from './server.js';
