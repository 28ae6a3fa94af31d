export { CONFLICT_KINDS, conflictText, fieldsText, valueText } from './conflicts.js';
export type { PlannedChange } from './plan.js';
export { type Promotion, promote } from './promote.js';
export { ranges } from './selection.js';
export { type Undone, undoOperations } from './undo.js';
