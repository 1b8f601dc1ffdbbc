// Shared records, messages, timers and server calls in the worker SDK. One scenario runs on the rig
// and on a cluster, which must agree after each step.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { Rig } from '../../proto/js-worker/rig.js';
import { walletService } from '../../proto/js-worker/rig-wallet.js';
import { Cluster } from './support/cluster.js';
import { Hosted, serverCall } from './support/hosted.js';
import scripted from './support/scripted.js';
import { until } from './support/wait.js';
import { assertHas, openWs } from './support/wire.js';

const HOUR_MS = 60 * 60 * 1000;
const WALLET = {
  currencies: [{ id: 'coins', name: 'Coins' }, { id: 'gems' }],
  items: [{ id: 'potion', maxOwned: 6 }, { id: 'hat', consumable: false }],
  shop: [{ id: 'pack', item: 'potion', count: 3, price: { gems: 1, coins: 4 } }],
  saves: { slots: 2, bytes: 400 },
};
// The rig's players, for whom the cluster's are swapped in.
const [ANN, BOB, CAT, NOBODY] = [1, 2, 3, 9].map((n) => `00000000-0000-4000-8000-00000000000${n}`);
const TABLES = ['7', 'a/b é', 'new', 'gone'];

const coins = (amount) => ({ currencies: { coins: amount } });
const steps = (...list) => ({ steps: list });
const at = (table, ...list) => ({ table, steps: list });
const table = (key) => ({ kind: 'table', key });
const NO = ['fail', 'no_thanks', 'No, thanks'];
const START = steps(['grant', 'coins', 100], ['grantItem', 'hat']);
const REFUSED_TWICE = { ...steps(NO), ifRefused: [NO] };
const PAY_AND_REPEAT = steps(['give', BOB, coins(1)], ['after', 1, 'a', 1006]);
const insured = (amount) => ({ goods: coins(amount), onRefused: 'back' });
const text = (bytes) => ({ text: 'x'.repeat(bytes) });

// Who calls, the handler, its payload, and the code that it must be refused with, if any.
const SCENARIO = [
  [ANN, 'act', START],
  [ANN, 'act', steps(['send', { player: BOB }, 'arrive', { tag: 'too early' }, insured(1)])],
  [BOB, 'act', steps(NO), 'no_thanks'],
  [ANN, 'act', steps(['send', { player: BOB }, 'arrive', { tag: 'in time' }, insured(1)])],
  [CAT, 'open', at('gift', ['send', { player: CAT }, 'arrive', { tag: 'the caller' }])],
  ...[BOB, CAT].map((who) => [who, 'act', START]),

  [ANN, 'act', steps(['give', BOB, { ...coins(5), items: { hat: 1 } }], ['wallet'])],
  [ANN, 'blind', steps(['give', BOB, coins(5)], ['give', BOB, coins(0)])],
  [ANN, 'act', steps(['give', BOB, coins(50)], ['give', CAT, coins(50)]), 'insufficient_funds'],
  [ANN, 'blind', steps(['give', BOB, coins(50)], ['give', CAT, coins(50)]), 'insufficient_funds'],
  [ANN, 'blind', steps(['give', BOB, { items: { hat: 1 } }]), 'insufficient_items'],
  ...[coins(-1), coins(0.5), { coins: 1 }, { items: { 'a b': 1 } }, [], null].map(
    (goods) => [ANN, 'act', steps(['give', BOB, goods]), 'invalid_payload'],
  ),
  ...['bob', '', `${BOB}\0`].map((to) => [ANN, 'act', steps(['give', to, coins(1)]), 'not_found']),
  [ANN, 'act', steps(['give', NOBODY, coins(7)], ['balance', 'coins'])],
  [ANN, 'act', steps(['send', { player: BOB }, 'arrive', steps(['push', 'got']), insured(3)])],
  [ANN, 'act', steps(['send', { player: BOB }, 1006, steps(NO), insured(3)])],
  [ANN, 'act', steps(['send', { player: BOB }, 'strict', { seat: 'x' }, insured(3)])],
  [ANN, 'act', steps(['send', { player: NOBODY }, 'arrive', {}, { onRefused: 1007 }])],
  [ANN, 'act', steps(['send', { player: BOB }, 'arrive', REFUSED_TWICE, insured(3)])],

  [ANN, 'sit', at(7), 'not_found'],
  [ANN, 'open', at(7)],
  [ANN, 'peek', at(7), 'not_found'],
  ...[undefined, '', 1.5, 'k'.repeat(129)].map((key) => [ANN, 'open', at(key), 'invalid_payload']),
  [ANN, 'open', at(7, ['write', 'seen', { notes: [] }])],
  [BOB, 'open', at('a/b é', ['grant', 'coins', 9])],
  [BOB, 'sit', at('7', ['push', 'own', [1]], ['push', 'all', { a: 1 }, { to: [ANN, BOB, CAT] }])],
  [BOB, 'sit', at(7, ['push', 'one', {}, { to: CAT }], ['push', 'none', {}, { to: [] }])],
  [BOB, 'sit', at(7, ['push', 'bad', {}, { to: [ANN, 'cat'] }]), 'not_found'],
  [BOB, 'act', steps(['send', table(7), 'arrive', steps(['give', CAT, coins(4)]), insured(10)])],
  [BOB, 'sit', at('a/b é', ['send', table(7), 'arrive', steps(NO), insured(2)])],
  [BOB, 'act', steps(['send', table('gone'), 'arrive', {}, insured(2)])],
  [BOB, 'act', steps(['send', table('new'), 'found', {}, insured(2)])],
  [BOB, 'act', steps(['send', table(7), 0, {}, { goods: coins(1) }])],
  [BOB, 'act', steps(['send', table('7\0'), 'arrive']), 'invalid_payload'],

  [CAT, 'act', steps(['repeat', 255, 'grant', 'c#', 1])],
  [CAT, 'act', steps(['grant', 'gems', 1]), 'wallet_full'],
  [ANN, 'act', steps(['grant', 'gems', 9], ['give', CAT, { currencies: { gems: 1 } }])],
  [ANN, 'sit', at(7, ['grant', 'gems', 1], ['give', CAT, { currencies: { gems: 1 } }])],
  [CAT, 'act', steps(['repeat', 255, 'spend', 'c#', 1])],

  [ANN, 'act', steps(['after', 20, 't', 'arrive', { tag: 'own', ...steps(['push', 'rang']) }])],
  [ANN, 'sit', at(7, ['after', HOUR_MS, 'a', 'arrive', { tag: 'replaced' }], ['expire', 0])],
  [ANN, 'sit', at(7, ['after', 1, 'b', 'arrive', { tag: 'cancelled' }], ['cancel', 'b'])],
  [ANN, 'sit', at(7, ['after', 20, 'a', 'arrive', PAY_AND_REPEAT])],
  [ANN, 'act', steps(['after', 1, 'um:x', 'arrive']), 'invalid_payload'],
  [ANN, 'act', steps(['cancel', '']), 'invalid_payload'],

  [BOB, 'act', steps(['repeat', 64, 'after', HOUR_MS, 't#', 'arrive'])],
  [BOB, 'act', steps(['after', HOUR_MS, 'more', 'arrive']), 'too_large'],
  [BOB, 'act', steps(['after', HOUR_MS, 't0', 'arrive', text(1015)])],
  [BOB, 'act', steps(['after', HOUR_MS, 't0', 'arrive', text(1016)]), 'too_large'],
  [BOB, 'act', steps(['send', { player: ANN }, 'arrive', text(16375)])],
  [BOB, 'act', steps(['send', { player: ANN }, 'arrive', text(16376)]), 'too_large'],
  [BOB, 'act', steps(['repeat', 128, 'give', ANN, {}])],
  [BOB, 'act', steps(['repeat', 129, 'give', ANN, {}]), 'too_large'],
  [BOB, 'act', steps(['push', 'e', {}, { to: Array(1024).fill(NOBODY) }])],
  [BOB, 'act', steps(['push', 'e', {}, { to: Array(1025).fill(NOBODY) }]), 'too_large'],
  [CAT, 'act', steps(['relay', 17])],

  [ANN, 'pay', {}, 'handler_not_found'],
  [ANN, 'arrive', {}, 'handler_not_found'],
  [{ player: ANN }, 'act', {}, 'handler_not_found'],
  [{ player: ANN, requestId: 'p' }, 'pay', steps(['grant', 'coins', 1])],
  [{ player: ANN, requestId: 'p' }, 'pay', steps(['grant', 'coins', 1])],
  [{ player: BOB, requestId: 'p' }, 'pay', steps(['grant', 'coins', 1]), 'request_id_reused'],
  [{ player: ANN, requestId: 'p' }, 'pay', {}, 'request_id_reused'],
  [{ player: NOBODY }, 'pay', {}, 'not_found'],
  [{}, 'lay', at(7, ['give', ANN, coins(1)])],
  [{ player: BOB }, 'serverGrant', { goods: { items: { potion: 2 } } }],
  [{ player: BOB }, 'serverGrant', { goods: { items: { potoin: 2 } } }, 'invalid_payload'],
  [{ player: BOB }, 'serverGrant', { goods: { coins: 2 } }, 'invalid_payload'],
  [{ player: BOB }, 'serverTakeBack', { goods: { ...coins(1), items: { potion: 5 } } }],
  [{ player: BOB }, 'serverGetPlayer', {}],

  [BOB, 'getWallet', {}],
  [BOB, 'getShop', {}],
  [BOB, 'buyItem', { offerId: 'pack' }, 'insufficient_funds'],
  [ANN, 'buyItem', { offerId: 'sack' }, 'offer_not_found'],
  [ANN, 'buyItem', { offerId: 'pack', price: { coins: 4 } }, 'price_changed'],
  [ANN, 'buyItem', { offerId: 'pack', quantity: 3 }, 'item_limit'],
  [ANN, 'buyItem', { offerId: 'pack', quantity: 2, price: { coins: 4, gems: 1 } }],
  [ANN, 'useItem', { itemId: 'potion', quantity: 2 }],
  [ANN, 'useItem', { itemId: 'hat' }, 'item_not_usable'],
  [ANN, 'useItem', { itemId: 'cap' }, 'item_not_found'],
  [ANN, 'getSave', { slot: 'a' }],
  [ANN, 'putSave', { slot: 'a', version: 0, data: [text(40), 0.1, -33, 128, -129, 2 ** 40, null] }],
  [ANN, 'putSave', { slot: 'a', version: 0, data: 1 }, 'save_conflict'],
  [ANN, 'putSave', { slot: 'b', version: 0, data: text(390) }, 'saves_full'],
  [ANN, 'deleteSave', { slot: 'b', version: 0 }],
  [ANN, 'getSave', { slot: 'a b' }, 'invalid_payload'],
  [ANN, 'getSave', { slot: 'a' }],
  [ANN, 'listSaves', {}],
];

function writePack(folder) {
  const files = join(folder, 'pack/wallet');
  mkdirSync(files, { recursive: true });
  const { currencies: currency, items: item, shop, saves } = WALLET;
  for (const [name, value] of Object.entries({ currency, item, shop, saves })) {
    writeFileSync(join(files, `${name}.json`), JSON.stringify(value));
  }
  return ['--content', join(folder, 'pack'), '--rate-limit', '0'];
}

/** Less what the gateway adds, and what hangs on the clock or the seed. */
function comparable(reply) {
  const added = ['handlerId', 'requestId', 'isBinary', 'servedBy'];
  const vague = (key, value) => (['version', 'savedAt'].includes(key) ? Boolean(value) : value);
  const fields = JSON.parse(JSON.stringify(reply, vague));
  for (const key of added) delete fields[key];
  return fields;
}

function onRig() {
  const rig = new Rig(scripted, { wallet: WALLET });
  const players = { [ANN]: rig, [BOB]: rig.addPlayer(), [CAT]: rig.addPlayer() };
  return {
    call(who, name, payload) {
      const reply = players[who]?.call(name, payload) ?? rig.serverCall(name, payload, who);
      rig.advance(100);
      return reply;
    },
    pushes: (who) => players[who].takePushes().map(({ event, data }) => ({ event, data })),
  };
}

async function onCluster(t, cluster) {
  const players = {};
  for (const who of [ANN, BOB, CAT]) {
    const link = openWs(t, cluster);
    players[who] = { ...link, uuid: (await link.inbox.push('connection')).uuid };
  }
  const pairs = Object.entries(players).map(([who, { uuid }]) => [who, uuid]);
  const swap = (value, list) =>
    JSON.parse(list.reduce((json, pair) => json.replaceAll(...pair), JSON.stringify(value)));
  const back = (value) => swap(value, pairs.map(([who, uuid]) => [uuid, who]));
  let sequence = 0;
  return {
    async call(who, name, given) {
      const { id } = scripted.handlers[name] ?? walletService.handlers[name];
      const request = { payload: swap(given, pairs), requestId: `r${++sequence}` };
      const reply = players[who]
        ? players[who].send({ ...request, handlerId: id, clientVersion: '1.0.0' })
        : serverCall(cluster, { ...request, handler: id, ...swap(who, pairs) });
      return back(await reply);
    },
    pushes: (who) => players[who].inbox.messages.map(({ event, data }) => ({ event, data })),
  };
}

async function stateOf(side) {
  const looks = [ANN, BOB, CAT].map((who) => side.call(who, 'look', {}));
  const peeks = TABLES.map((key) => side.call(ANN, 'peek', { table: key }));
  return (await Promise.all([...looks, ...peeks])).map(comparable);
}

test('the rig and a cluster agree', async (t) => {
  const [cluster, worker] = [new Cluster(), new Hosted()];
  await cluster.start(writePack, null);
  t.after(() => worker.stop().finally(() => cluster.stop()));
  await worker.start(cluster, fileURLToPath(new URL('support/scripted.js', import.meta.url)), 1000);
  const [rig, real] = [onRig(), await onCluster(t, cluster)];
  /** Deliveries, timers and pushes may come after the reply. */
  async function reaches(look, expected, step) {
    await until(async () => isDeepStrictEqual(await look(), expected)).catch(() => {});
    assert.deepEqual({ step, state: await look() }, { step, state: expected });
  }

  for (const [who, name, payload, code] of SCENARIO) {
    const step = JSON.stringify([who, name, payload]).slice(0, 300);
    const expected = comparable(rig.call(who, name, payload));
    assert.equal(expected.code, code, step);
    const reply = comparable(await real.call(who, name, payload));
    assert.deepEqual({ step, ...reply }, { step, ...expected });
    await reaches(() => stateOf(real), await stateOf(rig), step);
  }
  const events = { [ANN]: ['all', 'rang'], [BOB]: ['got', 'own', 'all'], [CAT]: ['all', 'one'] };
  for (const [who, names] of Object.entries(events)) {
    const expected = rig.pushes(who);
    assert.deepEqual(expected.map(({ event }) => event), names);
    await reaches(() => real.pushes(who), expected, who);
  }
});

test('a handler sees its message, and a refusal brings the goods back', () => {
  const ann = new Rig(scripted, { balances: { coins: 10 } });
  const bob = ann.addPlayer({ signedIn: true });
  const goods = { ...coins(3), items: {} };
  ann.call('act', steps(['send', { player: BOB }, 'arrive', {}, insured(3)]));
  const message = { from: { player: ANN }, goods };
  assertHas(bob.read('seen').notes[0], { player: BOB, message, balances: { coins: 3 } });

  ann.holdsMessages = true;
  ann.call('act', steps(['send', { player: BOB }, 'arrive', steps(NO), insured(3)]));
  assert.deepEqual([ann.deliver(1), ann.balances, bob.balances], [1, { coins: 4 }, { coins: 3 }]);
  assert.deepEqual([ann.deliver(), ann.balances], [1, { coins: 7 }]);
  assertHas(ann.journal[0], { change: 3, reason: 'um:returned' });
  const refused = { from: { player: BOB }, goods, code: 'no_thanks', reason: 'No, thanks' };
  assert.deepEqual(ann.read('seen').notes[0].message, refused);
});

test('the rig fires timers in order, each at its time, and throws for what would be parked', () => {
  const rig = new Rig(scripted, { now: 1000 });
  const ring = (event, ...more) => steps(['push', event], ...more);
  const chained = ring('first', ['after', 5, 'a', 'arrive', ring('second')]);
  rig.call('act', steps(['after', 20, 'b', 'arrive', ring('third')]));
  rig.call('act', steps(['after', 10, 'a', 'arrive', chained]));
  rig.advance(9);
  assert.deepEqual(rig.takePushes(), []);
  rig.advance(11);
  assert.deepEqual(rig.pushes.map(({ event }) => event), ['first', 'second', 'third']);
  assert.deepEqual([rig.now, rig.timers.size], [1020, 0]);

  rig.call('act', steps(['after', 0, 'a', 'strict']));
  assert.throws(() => rig.advance(0), /the timer 'a' of .* invalid_payload: 'seat' is missing/);
  const misdirected = steps(['send', { player: ANN }, 'found']);
  assert.throws(() => rig.call('act', misdirected), /found is for a record of the kind 'table'/);
  rig.call('open', at(1, ['after', 0, 'a', 'arrive', steps(['push', 'lost'])]));
  assert.throws(() => rig.advance(0), /no player to push to/);
});

test('a record expires once it is quiet and empty', () => {
  const rig = new Rig(scripted);
  rig.call('open', at('empty', ['expire', rig.now + 1]));
  rig.call('open', at('rich', ['expire', rig.now + 1], ['grant', 'coins', 1]));
  const left = () => ['empty', 'rich'].filter((key) => rig.record('table', key));
  rig.advance(59_999);
  assert.deepEqual(left(), ['empty', 'rich']);
  rig.advance(1);
  assert.deepEqual(left(), ['rich']);
  rig.call('sit', at('rich', ['give', ANN, coins(1)]));
  rig.advance(HOUR_MS);
  assert.deepEqual([left(), rig.balances], [[], { coins: 1 }]);
});
