export {
  countWrites,
  insertOperations,
  noteActivity,
  noteRefusals,
  readJournalMark,
  type SeenOperation,
} from './activity.js';
export { type BudgetUse, readBudgetUse } from './budgets.js';
export { ConnectionBudget } from './connection-budget.js';
export { openDatabase } from './database.js';
export { BindingDirectory } from './directory.js';
export { awaitProxies, confirmActivity, countProxies, isLaneConnected } from './epoch.js';
export { expireSessions } from './expiry.js';
export { forkSession } from './fork.js';
export { type ImportOptions, importSession } from './import.js';
export { findBlockers, findDiscarded } from './interference.js';
export { installJobQueue, longestWaitSeconds, queueScores, SCORE_TASK } from './job-queue.js';
export { type Lane, type LaneTarget, listLanes, setLane } from './lanes.js';
export { MAX_LABEL_LENGTH } from './names.js';
export { listOperations, type OperationSummary, prepareJournalEdit } from './operations.js';
export { pause } from './pause.js';
export { loadRecording, loadTruth } from './recording.js';
export {
  findAffectedSessions,
  findDueScores,
  listScores,
  type ScoreSummary,
  storeScore,
} from './scores.js';
export {
  createSession,
  discardSession,
  findSessionId,
  keepSession,
  listSessions,
  type NewSession,
  outdatedSession,
  type Session,
  sealSession,
  showSession,
} from './sessions.js';
export { listTables } from './tables.js';
export { WrittenTables } from './written-tables.js';
