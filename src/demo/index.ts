export { AGENTS, TASK } from './agents.js';
export { recordTruth, runTrial, takeCensus } from './play.js';
export { type Stage, setStage } from './stage.js';
