// The worker SDK in memory: what a handler may do, and what it is told when it may not.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Rig } from '../../proto/js-worker/rig.js';
import { serve } from '../../proto/js-worker/worker.js';
import quest from './support/quest.js';

function rigOf(run, declared = {}, options = {}) {
  const handler = { id: 1000, documents: ['save'], wallet: true, run, ...declared };
  return new Rig(serve('test', { go: handler }), options);
}

const go = (...words) => rigOf(...words).call('go');
const times = (count, act) => (call) => void Array.from({ length: count }, () => act(call));
const nested = (depth) => (depth === 1 ? {} : { in: nested(depth - 1) });

test('the rig shows what the last call did', () => {
  const rig = new Rig(quest, { content: { quest: { reward: 5 } }, balances: { gold: 25 } });
  assert.deepEqual(rig.call('everything'), { status: 'success', done: 1, doubled: 2, gold: 0 });
  assert.deepEqual([rig.balances, rig.items, rig.read('quest')], [{}, { key: 2 }, { done: 1 }]);
  assert.deepEqual(rig.scores, [{ board: 'quest', score: 10, bestEvent: 'questRecord' }]);
  assert.deepEqual(rig.pushes, [
    { event: 'loot', data: ['key'], delayMs: 0, broadcast: false },
    { event: 'later', data: { done: 1 }, delayMs: 1, broadcast: false },
    { event: 'questDone', data: { board: 'quest' }, delayMs: 0, broadcast: true },
  ]);
  assert.deepEqual(rig.journal.map(Object.values), [
    ['wallet:gold', 5, 30, 'everything', 0],
    ['item:key', 3, 3, 'chest', 0],
    ['item:key', -1, 2, 'everything', 0],
    ['fame', 1, 1, 'quest', 0],
    ['wallet:gold', -30, 0, 'toll', 0],
  ]);

  assert.equal(rig.call(1001).code, 'insufficient_funds');
  assert.deepEqual([rig.pushes, rig.scores, rig.journal], [[], [], []]);
  assert.deepEqual([rig.items, rig.read('quest')], [{ key: 2 }, { done: 1 }]);
});

test('a document changes only by write, as it was at that moment', () => {
  const run = (call) => {
    call.read('save').level = 7;
    const save = call.read('save');
    call.write('save', { ...save, seen: true, nothing: undefined });
    call.read('save').seen = false;
  };
  const rig = rigOf(run, {}, { documents: { save: { level: 1 } } });
  rig.call('go');
  assert.deepEqual(rig.read('save'), { level: 1, seen: true });
});

test('a document keeps the pack that it began with', () => {
  const run = (call) => {
    const pack = call.document('save')?.pack ?? call.packId;
    call.write('save', {}, { pack });
    return { then: call.content('price', pack), now: call.content('price') };
  };
  const rig = rigOf(run, {}, { content: { price: 1 } });
  rig.call('go');
  rig.useContent({ price: 2 });
  assert.deepEqual(rig.call('go'), { status: 'success', then: 1, now: 2 });
  assert.equal(go((call) => call.write('save', {}, { pack: 'gone' })).code, 'content_missing');
});

test('catching a refusal or a question does not undo it', () => {
  const ignoring = (act) => (call) => {
    try {
      return act(call);
    } catch {
      return { gems: call.grant('gems', 1) };
    }
  };
  assert.equal(go(ignoring((call) => call.spend('gold', 1))).code, 'insufficient_funds');
  const answers = { 41: () => ({ length: 3 }) };
  const reply = go(ignoring((call) => call.ask(41)), {}, { answers });
  assert.deepEqual(reply, { status: 'success', length: 3 });
});

test('names that every object has are ordinary names', () => {
  const rig = rigOf((call) => ({ count: call.grantItem(call.payload.item) }));
  for (const item of ['constructor', '__proto__']) {
    assert.deepEqual([rig.call('go', { item }).count, rig.call('go', { item }).count], [1, 2]);
  }
});

test('random numbers follow the seed, and are even', () => {
  const draw = (seed) => go((call) => ({ draw: call.random() }), {}, { seed }).draw;
  assert.equal(draw(1), draw(1));
  assert.notEqual(draw(1), draw(2));
  const sixWays = [
    (call) => call.randomInt(-2, 3),
    (call) => call.pick([...'abcdef']),
    (call) => call.shuffle([1, 2, 3]).join(),
    (call) => Math.floor(6 * call.random()),
  ];
  for (const way of sixWays) {
    const { draws } = go((call) => ({ draws: Array.from({ length: 12_000 }, () => way(call)) }));
    const counts = [...new Set(draws)].map((one) => draws.filter((each) => each === one).length);
    assert.equal(counts.length, 6);
    // Five standard deviations.
    assert.ok(counts.every((count) => Math.abs(count - 2000) < 200), `${way}: ${counts}`);
  }
});

test('a mistake in a handler is named', () => {
  let calls = 0;
  const mistakes = [
    [() => ({ roll: Math.random() }), /two results for one request/],
    [() => ({ calls: calls++ }), /two results for one request/],
    [async () => {}, /go must not be async/],
    [async (call) => call.fail('no', 'No'), /go must not be async/],
    [() => [1], /reply must be a plain object, not an array/],
    [() => ({ status: 'fail' }), /reply.status is Umpire's own/],
    [(call) => call.read('other'), /must declare documents: \['other'\]/],
    [(call) => call.write('save', { a: [{ hp: NaN }] }), /save.a\[0\].hp is NaN/],
    [(call) => call.write('save', { seen: new Set() }), /save.seen is an instance of Set/],
    [(call) => call.write('save', { list: [undefined] }), /save.list\[0\] is undefined/],
    [(call) => call.write('save', {}), /kind must not be 'read'/, { kind: 'read' }],
    [(call) => call.balance('gold'), /must declare wallet: true/, { wallet: false }],
    [(call) => call.spend('gold', -1), /the amount must be from 0 to/],
    [(call) => call.grant('gold', 0.5), /the amount must be an integer, not 0.5/],
    [(call) => call.grant('gold', '5'), /not the string "5"/],
    [(call) => call.fail('Too soon'), /snake_case/],
    [(call) => call.submitScore('a b', 1), /the board must be 1 to/],
    [(call) => call.broadcast('news', []), /data must be a plain object/],
    [(call) => call.randomInt(2, 1), /max must be from 2/],
    [(call) => call.pick([]), /nothing to pick/],
    [(call) => call.send('ann', 'go'), /must be \{player\} or \{kind, key\}, not the string/],
    [(call) => call.send({ kind: 'a b', key: 1 }, 0), /the kind must be 1 to 32/],
    [(call) => call.send({ kind: 'a' }, 0), /the key must be a string, not undefined/],
    [(call) => call.send({ player: call.player }, 'og'), /test has no handler 'og'/],
    [(call) => call.send({ player: call.player }, 'go'), /go must declare access: 'internal'/],
    [(call) => call.send({ player: call.player }, 1000), /go must declare access: 'internal'/],
    [(call) => call.send({ player: call.player }, 2000), /there is no handler 2000/],
    [(call) => call.give(call.player, {}), /kind must not be 'read'/, { kind: 'read' }],
    [(call) => call.schedule('t', new Date(), 2000), /time must be an integer, not an instance/],
    [(call) => call.expire(1), /only a shared record can expire/],
    [(call) => call.push('e', {}, { to: null }), /to must be a string, not null/],
    [(call) => call.grant('gold', 1, 'um:sent'), /Umpire's own/],
    [(call) => call.ask(41), /nothing answers 41/],
    [(call) => call.content('shop').push(2), /not extensible/],
  ];
  for (const [run, message, declared] of mistakes) {
    assert.throws(() => go(run, declared, { content: { shop: [1] } }), message, String(run));
  }
  assert.throws(() => rigOf(() => {}).call('og'), /no handler 'og', only go/);
});

test('each limit holds, and no sooner', () => {
  const limits = [
    [16, (depth) => (call) => call.write('save', nested(depth))],
    [64, (bytes) => (call) => call.push('e'.repeat(bytes))],
    [32, (bytes) => (call) => void call.grant('g'.repeat(bytes), 1)],
    [3_600_000, (delayMs) => (call) => call.push('e', {}, { delayMs })],
    [64, (count) => times(count, (call) => call.push('e'))],
    [8, (count) => times(count, (call) => call.submitScore('b', 1))],
    [8, (count) => times(count, (call) => call.setScore('b', 1))],
    [8, (count) => times(count, (call) => call.ask(41))],
  ];
  const options = { answers: { 41: () => ({}) } };
  for (const [limit, runWith] of limits) {
    assert.equal(go(runWith(limit), {}, options).status, 'success');
    assert.throws(() => go(runWith(limit + 1), {}, options), new RegExp(`\\b${limit}\\b`));
  }
});

test('a mistake in a declaration is named', () => {
  const mistakes = [
    [{ id: 999 }, /go: id must be an integer from 1000/],
    [{ document: ['save'] }, /'document' is not one of/],
    [{ documents: 'save' }, /documents must be an array/],
    [{ documents: ['a', 'a'] }, /a name twice/],
    [{ kind: 'write' }, /kind must be one of/],
    [{ kind: 'question' }, /a question has no documents/],
    [{ access: 'admin' }, /go: access must be one of client, server, internal/],
    [{ access: 'internal', kind: 'read' }, /an internal handler must be a change/],
    [{ record: 'table' }, /go.record: must be an object/],
    [{ record: { kind: 'a/b', key: 'id' } }, /go.record: kind must be 1 to 32/],
    [{ record: { kind: 'a' } }, /go.record: key must name the payload's field/],
    [{ record: { kind: 'a', key: 'id', creates: true } }, /'creates' is not one of/],
    [{ record: { kind: 'a', key: 'id', create: true }, kind: 'read' }, /a read cannot create/],
    [{ record: { kind: 'a', key: 'id' }, fields: { id: { type: 'map' } } }, /'id' holds the key/],
    [{ run: undefined }, /run must be a function/],
    [{ fields: { x: 'int' } }, /go.fields.x: must be an object/],
    [{ fields: { x: { type: 'integer' } } }, /type must be one of/],
    [{ fields: { x: { type: 'int', min: 2, max: 1 } } }, /min must not be over max/],
    [{ fields: { x: { type: 'number', max: 0.5 } } }, /must be integers/],
    [{ fields: { x: { type: 'string', max: 0 } } }, /must not both be 0/],
  ];
  for (const [declared, message] of mistakes) assert.throws(() => go(() => {}, declared), message);
  const handler = { id: 1000, run() {} };
  assert.throws(() => serve('twins', { a: handler, b: handler }), /b: id 1000 is taken by a/);
  assert.throws(() => serve({ a: handler }), /the service's name/);
});

test('a board may have decimals and a tie-break, be private, and hold the latest score', () => {
  const laps = { decimals: 3, tieBreak: 'lowest', scores: [{ score: 12.345, tieBreak: 2 }] };
  const rig = rigOf((call) => {
    const { how, board = 'laps', score, tieBreak } = call.payload;
    if (!how) return { own: call.leaderboard(board).own };
    call[how](board, score, { tieBreak });
  }, {}, { boards: { laps, club: { private: true } } });
  const after = (how, score, tieBreak) => {
    rig.call('go', { how, score, tieBreak });
    const { own } = rig.call('go');
    return [own.rank, own.score, own.tieBreak];
  };
  assert.deepEqual(after('submitScore', 12.3454, 3), [2, 12.345, 3]);
  assert.deepEqual(after('submitScore', 12.345, 1), [1, 12.345, 1]);
  assert.deepEqual(after('submitScore', 5), [1, 12.345, 1]);
  assert.deepEqual(after('setScore', 5), [2, 5, 0]);
  assert.equal(rig.call('go', { board: 'club' }).code, 'sign_in_required');
  assert.throws(() => rig.call('go', { how: 'setScore', board: 'b', score: 0.5 }), /no decimals/);
});
