export { type Diagnosis, diagnose } from './doctor.js';
export { type InstallOptions, install } from './install.js';
export { requireInstalled } from './installation.js';
export { aroundMigration } from './migrate.js';
export { clearSession, lockSession, replaySession, tryReplaySession } from './sessions.js';
export { currentShapes } from './shapes.js';
export { asText } from './table/journal.js';
export { uninstall } from './uninstall.js';
export { OverlayWatcher } from './watcher.js';
