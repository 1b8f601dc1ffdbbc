// The worker SDK under `umpire host`, in a real cluster; and that the rig agrees with that cluster.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Rig } from '../../proto/js-worker/rig.js';
import { Cluster, QUICK_PACK, run, UMPIRE } from './support/cluster.js';
import { Hosted } from './support/hosted.js';
import quest from './support/quest.js';
import { until } from './support/wait.js';
import { assertHas, openWs } from './support/wire.js';

const CONTENT = { quest: { reward: 100 } };

function packWithContent(folder) {
  const pack = join(folder, 'pack');
  cpSync(QUICK_PACK, pack, { recursive: true });
  mkdirSync(join(pack, 'custom'), { recursive: true });
  writeFileSync(join(pack, 'custom/quest.json'), JSON.stringify(CONTENT.quest));
  return ['--content', pack, '--rate-limit', '0'];
}

describe('a JavaScript worker', () => {
  const cluster = new Cluster();
  const worker = new Hosted();
  before(async () => {
    await cluster.start(packWithContent);
    await worker.start(cluster, fileURLToPath(new URL('support/quest.js', import.meta.url)), 1000);
  });
  after(() => worker.stop().finally(() => cluster.stop()));

  /** `call` resolves with the reply less its ids, which is what the rig gives. */
  async function newPlayer(t) {
    const { inbox, send, call: callBuiltIn } = openWs(t, cluster);
    const { uuid } = await inbox.push('connection');
    let sequence = 0;
    async function call(name, payload = {}, requestId = `r${++sequence}`) {
      const handlerId = quest.handlers[name].id;
      const reply = await send({ handlerId, clientVersion: '1.0.0', payload, requestId });
      for (const key of ['handlerId', 'requestId', 'isBinary']) delete reply[key];
      return reply;
    }
    const ranks = async (board) => (await callBuiltIn('getLeaderboard', { board })).entries ?? [];
    return { uuid, inbox, call, callBuiltIn, ranks };
  }

  test('keeps a replay with a score', async (t) => {
    const ann = await newPlayer(t);
    const replay = { game: 'quest', run: { seed: 'ab', moves: [1, 2] } };
    assertHas(await ann.call('everything', { board: 'replayed', replay }), { status: 'success' });
    await until(async () => (await ann.ranks('replayed'))[0]?.hasReplay);
    const kept = await ann.callBuiltIn('getReplay', { board: 'replayed' });
    assert.deepEqual([kept.score, kept.game, kept.format, kept.run], [10, 'quest', 1, replay.run]);
  });

  test('commits every effect together, and once', async (t) => {
    const [ann, bob] = [await newPlayer(t), await newPlayer(t)];
    await ann.call('draft', { text: 'soon gone' });
    const expected = { status: 'success', done: 1, doubled: 2, gold: 70 };
    assert.deepEqual(await ann.call('everything', { board: 'once' }, 'same'), expected);
    assert.deepEqual(await ann.call('everything', { board: 'once' }, 'same'), expected);

    assert.deepEqual(await ann.call('look'), {
      status: 'success',
      quest: { value: { done: 1 }, format: 2 },
      gold: 70,
      keys: 2,
    });
    assert.deepEqual(await ann.inbox.push('loot'), ['key']);
    assert.deepEqual(await ann.inbox.push('later'), { done: 1 });
    assert.deepEqual(await bob.inbox.push('questDone'), { board: 'once' });
    assertHas(await bob.inbox.push('questRecord'), { uuid: ann.uuid, score: 10 });
    assertHas(await until(async () => (await bob.ranks('once'))[0]), { uuid: ann.uuid, score: 10 });
    assert.ok(!bob.inbox.messages.some(({ event }) => event === 'loot'));
    await run(UMPIRE, 'audit', '--redis', cluster.redisUrl, '--player', ann.uuid);
  });

  test('commits nothing of a call that fails, overspends or throws', async (t) => {
    const ann = await newPlayer(t);
    await ann.call('draft', { text: 'kept' });
    const attempt = (payload) => ann.call('everything', { board: 'never', ...payload });
    assertHas(await attempt({ ending: 'fail' }), { code: 'gave_in', message: '포기했습니다' });
    assertHas(await attempt({ price: 101 }), { code: 'insufficient_funds' });
    const thrown = await attempt({ ending: 'throw' });
    assertHas(thrown, { code: 'internal_error' });
    assert.doesNotMatch(thrown.message, /bridge/);
    await until(() => /the bridge fell[^]*quest\.js:\d+/.test(worker.log));

    const untouched = { status: 'success', draft: { text: 'kept' }, gold: 0, keys: 0 };
    assert.deepEqual(await ann.call('look'), untouched);
    // Effects keep their order, so once these have come, the failed calls' never will.
    await ann.call('everything', { board: 'marker' });
    assert.deepEqual(await ann.inbox.push('questDone'), { board: 'marker' });
    await until(async () => (await ann.ranks('marker')).length);
    assert.deepEqual(await ann.ranks('never'), []);
  });

  test('replies as the rig does', async (t) => {
    const [ann, rig] = [await newPlayer(t), new Rig(quest, { content: CONTENT })];
    const values = [null, true, -1, 0, 1, 9, 10, 1.5, '', '가', '가나', [], [4, 0], [5, 0], [1, 2, 3]];
    values.push({}, { a: 1 }, { a: 1, b: 2 });
    const steps = Object.keys(quest.handlers.checked.fields).flatMap((field) =>
      values.map((value) => ['checked', { int: 1, [field]: value }]),
    );
    steps.push(['open'], ['everything'], ['everything', { price: 171 }], ['everything'], ['look']);
    steps.push(['everything', { price: 240 }], ['open'], ['mint'], ['mint'], ['missing']);
    steps.push(['relay', { number: 99 }], ['relay', { number: 100 }], ['extremes'], ['look']);
    for (const step of steps) {
      const [real, simulated] = [await ann.call(...step), rig.call(...step)];
      assert.deepEqual({ step, ...real }, { step, ...simulated });
    }
  });

  test('asks a service written in C', async (t) => {
    assertHas(await (await newPlayer(t)).call('route'), { found: true, length: 4 });
  });

  test('draws the same numbers when run again, and others for another request', async (t) => {
    const players = await Promise.all(Array.from({ length: 20 }, () => newPlayer(t)));
    const rolls = await Promise.all(players.map(({ call }) => call('roll')));
    for (const { number, doubled } of rolls) assert.equal(doubled, 2 * number);
    assert.equal(new Set(rolls.map(({ fraction }) => fraction)).size, players.length);
    await until(() => worker.log.includes(`rolled for ${players[0].uuid}`));
  });

  test('carries text that is larger than the pipe', async (t) => {
    const text = '자동차\n'.repeat(20_000);
    assertHas(await (await newPlayer(t)).call('draft', { text }), { text });
  });

  test('fails an async handler alone', async (t) => {
    const ann = await newPlayer(t);
    assertHas(await ann.call('hasty'), { code: 'internal_error' });
    await until(() => worker.log.includes('hasty must not be async'));
    assertHas(await ann.call('look'), { status: 'success' });
    assert.doesNotMatch(worker.log, /too late/);
  });
});
