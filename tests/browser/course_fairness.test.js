// The default course should suit a person. Simulated players, who mistime every jump, run it.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { Course, TICK_MS } from '../../proto/js/course.js';
import { Umpire } from '../../proto/js/umpire.js';
import { SOURCE_DIR, useCluster } from './support/cluster.js';

const PLAYERS = 300;
const TIMING_DEVIATION_MS = 70;
const HALF_MINUTE = 30_000 / TICK_MS;

/** Seeded errors in ticks. Twelve uniform draws, less 6, are close to a standard normal one. */
function mistimer(seed) {
  const uniform = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  return () => {
    const normal = Array.from({ length: 12 }, uniform).reduce((sum, each) => sum + each, -6);
    return Math.round((normal * TIMING_DEVIATION_MS) / TICK_MS);
  };
}

function playHalfAMinute(rules, seed) {
  const course = new Course(rules, seed);
  const { state } = course;
  const mistime = mistimer(seed);
  for (let stretch = -1, pressAt; state.status === 'running' && state.tick < HALF_MINUTE; ) {
    if (stretch !== state.stretch) {
      const [{ obstacle, takeoff }] = course.stretches;
      stretch = state.stretch;
      pressAt = obstacle?.altitude >= rules.runnerHeight ? -1 : takeoff + mistime();
    }
    if (state.stretchTick === pressAt) course.press();
    course.step();
  }
  return state;
}

describe('the default course', () => {
  const cluster = useCluster(['--content', `${SOURCE_DIR}/deploy/content/default`]);

  it('spares most players for half a minute, and changes within it', async (t) => {
    const client = new Umpire(cluster.url, { WebSocket: null });
    t.after(() => client.close());
    await client.call('gameStart', { game: 'runner', mode: 'verified' });
    const { rules } = (await client.call('getState')).run;
    const ends = Array.from({ length: PLAYERS }, (_, seed) => playHalfAMinute(rules, seed));
    const share = (holds) => ends.filter(holds).length / PLAYERS;
    const alive = share(({ status }) => status === 'running');
    const withItem = share(({ items }) => items > 0);
    const movedOn = share(({ stage }) => stage > 0);
    t.diagnostic(`alive ${alive}, with an item ${withItem}, in the second stage ${movedOn}`);
    assert.ok(alive >= 0.9 && withItem >= 0.9 && movedOn >= 0.5, `${[alive, withItem, movedOn]}`);
  });
});
