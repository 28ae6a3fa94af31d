export { CowproxyError, type ErrorKind } from './errors.js';
export * from './eval/index.js';
export * from './scoring/index.js';
