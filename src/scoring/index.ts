export type * from './recording.js';
