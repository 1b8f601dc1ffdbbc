// What a service needs. The rule is that of `umpire status --watch`, in services/umpire/pressure.c,
// which gives its reasons.

const LOAD_HIGH = 0.7;
const LOAD_RAISED = 0.5;
const P99_LONG_MS = 50;
const BUSY_HIGH = 0.9;
const WAIT_LONG_MS = 25;
// One busy second is no reason to scale, and a notice that flickers cannot be read.
const READINGS_JUDGED = 5;
const READINGS_AGREEING = 3;

/** @typedef {import('./meter.js').Reading} Reading */

/** @param {Reading} reading */
function judge({ load, busy, waitMs, p99Ms }) {
  if (load >= ((p99Ms ?? 0) > P99_LONG_MS ? LOAD_RAISED : LOAD_HIGH)) return 'workers';
  if (busy < BUSY_HIGH || waitMs < WAIT_LONG_MS) return null;
  return load >= LOAD_RAISED ? 'workers' : 'redis';
}

/**
 * What has held a service back lately, if anything has.
 * @param {(Reading | null)[]} readings Oldest first.
 */
export function bottleneckOf(readings = []) {
  const verdicts = readings.slice(-READINGS_JUDGED).map((reading) => reading && judge(reading));
  const agreed = verdicts.find((verdict) =>
    verdict && verdicts.filter((each) => each === verdict).length >= READINGS_AGREEING);
  return agreed ?? null;
}
