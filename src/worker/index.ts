export { BoundaryRecorder } from './boundaries.js';
export type { Comparison } from './tasks.js';
export { ScoringThreads, type ThreadOptions } from './threads.js';
export { ScoringWorker } from './worker.js';
