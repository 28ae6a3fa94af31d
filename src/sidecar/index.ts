export { type ScoringOptions, startScoring } from './scoring.js';
export { type SidecarOptions, startSidecar } from './sidecar.js';
export { assemble, type Closable } from './teardown.js';
