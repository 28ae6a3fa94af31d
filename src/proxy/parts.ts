import { BackendState } from './backend-state.js';
import { Binder } from './binder.js';
import type { Context } from './context.js';
import { labellingSettings, type Naming, namingSettings } from './naming.js';
import type { Peer } from './peer.js';
import { Pipeline } from './pipeline.js';
import { Planner } from './planner.js';
import { PreparedStatements } from './prepared.js';
import { Recorder } from './recorder.js';

/** What one connection knows, shared by the handlers of its messages. Each part uses only those before it. */
export interface Parts {
  readonly context: Context;
  readonly pipeline: Pipeline;
  readonly state: BackendState;
  readonly binder: Binder;
  readonly planner: Planner;
  readonly prepared: PreparedStatements;
  readonly recorder: Recorder;
}

export function assembleParts(context: Context, server: Peer, pin: Naming | undefined): Parts {
  const { options } = context;
  const pipeline = new Pipeline(server);
  const state = new BackendState(pipeline, [...namingSettings(options), ...labellingSettings(options)]);
  const binder = new Binder(context, pipeline, state, pin);
  const planner = new Planner(context, pipeline, state, binder);
  const prepared = new PreparedStatements(pipeline, state, planner);
  return { context, pipeline, state, binder, planner, prepared, recorder: new Recorder(context) };
}
