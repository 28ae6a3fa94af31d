// Apart from the rest, so that the command line can show these without loading the sidecar.

export const DEFAULT_SESSION_TTL_MILLISECONDS = 7 * 24 * 3_600_000;
export const DEFAULT_METRIC_SESSIONS = 200;
