// With an app of your own, "cowproxy serve" and one instance of the app for each lane take the place of this file.

import { setStage } from '../../dist/demo/stage.js';
import { startTracker } from '../../dist/demo/tracker.js';
import { assemble } from '../../dist/sidecar/index.js';

const LANES = ['a', 'b', 'c', 'd'];

export function startTrackers() {
  return assemble(async (defer) => {
    const stage = await setStage();
    defer(stage.close);
    const lanes = [];
    for (const lane of LANES) {
      const tracker = await startTracker(`${stage.proxyUrl}?options=-c%20cow.lane%3D${lane}`);
      defer(tracker.close);
      lanes.push(`${lane}=${tracker.url}`);
    }
    return {
      env: {
        COW_API_URL: stage.httpUrl,
        COW_LANES: lanes.join(' '),
        COW_PROBE: '/issues',
        PROMPTFOO_DISABLE_TELEMETRY: '1',
        PROMPTFOO_DISABLE_UPDATE: '1',
        PROMPTFOO_DISABLE_REMOTE_GENERATION: '1',
        PROMPTFOO_DISABLE_SHARING: '1',
      },
    };
  });
}
