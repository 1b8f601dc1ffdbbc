// Who the JavaScript client is: through tabs, refusals, lost replies and switched-off handlers.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import WebSocket from 'ws';
import { Umpire } from '../../proto/js/umpire.js';
import { memoryStorage, refusalOf } from './support/client.js';
import { UMPIRE, run, useCluster } from './support/cluster.js';
import { openRelay } from './support/relay.js';
import { until } from './support/wait.js';
import { assertHas, post, request } from './support/wire.js';

const password = 'correct horse';
const WAYS = [['WebSocket', {}], ['HTTP', { WebSocket: null }]];

function open(t, { url }, options) {
  const client = new Umpire(url, { WebSocket, ...options });
  client.reasons = [];
  client.onSession((_, reason) => reason && client.reasons.push(reason.code));
  t.after(() => client.close());
  return client;
}

/** Each word has a slot of its own. */
const save = (client, slot, options) =>
  client.call('putSave', { slot, version: 0, data: slot }, options);
const load = async (client) =>
  (await client.call('listSaves')).saves.map(({ slot }) => slot).sort();
const untilRefused = (cluster, token) =>
  until(async () => (await post(cluster, request('getWallet'), token)).code);

// Most cases hash passwords, and all at once would outlast a request's deadline on a busy machine.
describe("the client's session", { concurrency: 3 }, () => {
  const cluster = useCluster(['--rate-limit', '0']);
  const operate = (...words) => run(UMPIRE, ...words, '--redis', cluster.redisUrl);

  async function newAccount(t, userId) {
    const client = open(t, cluster, { WebSocket: null });
    await client.register({ userId, password });
    return client.session;
  }

  it('is in no URL', async (t) => {
    const urls = [];
    class Watched extends WebSocket {
      constructor(url, protocols) {
        super(url, protocols);
        urls.push(url);
      }
    }
    const { uuid, token } = await post(cluster, request('guestLogin'));
    const client = open(t, cluster, { WebSocket: Watched, session: { uuid, token } });
    assertHas(await new Promise((resolve) => client.on('connection', resolve)), { uuid });
    assert.deepEqual(urls, [`ws://127.0.0.1:${cluster.port}/ws`]);
  });

  it('outlives a WebSocket class that drops the subprotocols', async (t) => {
    const logged = t.mock.method(console, 'error', () => {});
    class Forgetful extends WebSocket {
      constructor(url) {
        super(url);
      }
    }
    const session = await newAccount(t, 'forgetful');
    const client = open(t, cluster, { WebSocket: Forgetful, session });
    assertHas(await client.getAccount(), { uuid: session.uuid });
    assert.match(logged.mock.calls[0].arguments[0], /subprotocols/);
  });

  it("is not renewed by ping if it is an account's, or has expired", async (t) => {
    const guest = await post(cluster, request('guestLogin'));
    const account = await newAccount(t, 'pinged');
    for (const [{ token }, leftMs] of [[account, 60_000], [guest, -1000]]) {
      const pong = await post(cluster, request('ping'), await cluster.expire(token, leftMs));
      assert.equal(pong.token, undefined);
    }
  });

  it('outlives a storage that throws', async (t) => {
    t.mock.method(console, 'warn', () => {});
    const fail = () => assert.fail('blocked');
    const storage = { getItem: fail, setItem: fail, removeItem: fail };
    const client = open(t, cluster, { storage });
    await save(client, 'first');
    await client.register({ userId: 'blocked', password });
    assert.deepEqual(await load(client), ['first']);
  });

  it('outlives a storage that is cleared, if it is a guest', async (t) => {
    const storage = memoryStorage();
    const first = open(t, cluster, { storage });
    await save(first, 'mine');
    storage.removeItem(`umpire:${cluster.url}/`);
    assert.deepEqual(await load(first), ['mine']);
    await open(t, cluster, { storage }).call('ping');
    await assert.rejects(load(first), { code: 'player_changed' });
    first.returnToGuest();
    assert.deepEqual(await load(first), ['mine']);
  });

  for (const [way, options] of WAYS) {
    const id = (name) => name + way.toLowerCase();
    const tabs = (t, count, to = cluster, storage = memoryStorage()) =>
      Array.from({ length: count }, () => open(t, to, { ...options, storage }));

    it(`is one guest for tabs that open together, over ${way}`, async (t) => {
      const all = tabs(t, 3);
      await Promise.all(all.map((tab, i) => save(tab, `s${i}`)));
      assert.deepEqual(await load(all[0]), ['s0', 's1', 's2']);
    });

    it(`is refreshed by tabs at once, over ${way}`, async (t) => {
      let session = await newAccount(t, id('together'));
      for (let round = 0; round < 3; round++) {
        const expired = { ...session, token: await cluster.expire(session.token) };
        // With a storage each, no tab hears of another's refresh in time.
        const all = [0, 1, 2].map(() => open(t, cluster, { ...options, session: expired }));
        await Promise.all(all.map((tab) => tab.call('getWallet')));
        assert.equal(new Set(all.map((tab) => tab.session.refreshToken)).size, 1);
        session = all[round].session;
        assert.notEqual(session.refreshToken, expired.refreshToken);
      }
    });

    it(`is renewed for a guest whose year is nearly over, over ${way}`, async (t) => {
      const { uuid, token } = await post(cluster, request('guestLogin'));
      const session = { uuid, token: await cluster.expire(token, 60_000) };
      const storage = memoryStorage();
      await save(open(t, cluster, { ...options, session, storage }), 'mine');
      const [later] = tabs(t, 1, cluster, storage);
      assert.notEqual(later.session.token, session.token);
      // A token that is still old would be renewed again.
      assertHas(await post(cluster, request('ping'), later.session.token),
        { status: 'success', token: undefined });
      assert.deepEqual(await load(later), ['mine']);
    });

    it(`is kept through invalid_token, over ${way}`, async (t) => {
      const storage = memoryStorage();
      const session = { uuid: 'elsewhere', token: 'of another cluster' };
      const client = open(t, cluster, { ...options, session, storage });
      await assert.rejects(save(client, 'first'), { code: 'invalid_token', mayHaveApplied: false });
      await assert.rejects(load(client), { code: 'invalid_token' });
      assert.deepEqual(client.reasons, ['invalid_token']);
      const [later] = tabs(t, 1, cluster, storage);
      assert.deepEqual(later.session, session);
      client.close();
      await later.register({ userId: id('astray'), password });
      assert.deepEqual(later.leftGuests, ['elsewhere']);
    });

    it(`is kept through a ban, over ${way}`, async (t) => {
      const [client] = tabs(t, 1);
      await save(client, 'mine');
      const { uuid, token } = client.session;
      await operate('ban', uuid);
      await untilRefused(cluster, token);
      await assert.rejects(load(client), { code: 'banned' });
      await operate('unban', uuid);
      assert.deepEqual(await until(() => load(client).catch(() => null)), ['mine']);
      await until(() => client.state === 'connected');
    });

    it(`follows a register whose reply is lost, in both tabs, over ${way}`, async (t) => {
      const relay = await openRelay(t, cluster);
      const storage = memoryStorage();
      const [first] = tabs(t, 1, relay, storage);
      await save(first, 'first');
      const [second] = tabs(t, 1, relay, storage);
      const { uuid, token } = second.session;
      Object.assign(relay, { loseReplyWith: 'refreshToken', isDownAfterLoss: true });
      const registered = first.register({ userId: id('dropped'), password });
      await untilRefused(cluster, token);
      const win = save(second, 'won');
      relay.isDown = false;
      assertHas(await registered, { uuid });
      await win;
      assertHas(second.session, { uuid, userId: id('dropped') });
      assert.deepEqual(await load(first), ['first', 'won']);
      assert.deepEqual([...first.reasons, ...second.reasons], []);
    });

    it(`survives a changePassword whose reply is lost, over ${way}`, async (t) => {
      const relay = await openRelay(t, cluster);
      const session = await newAccount(t, id('changed'));
      const client = open(t, relay, { ...options, session });
      await client.call('getWallet');
      Object.assign(relay, { loseReplyWith: 'refreshToken', isDownAfterLoss: true });
      const changed = client.changePassword({ password, newPassword: 'battery staple' });
      await untilRefused(cluster, session.token);
      relay.isDown = false;
      await changed;
      assertHas(await client.getAccount(), { uuid: session.uuid });
    });

    it(`follows a login and a logout, with no call sent as another, over ${way}`, async (t) => {
      const { uuid } = await newAccount(t, id('followed'));
      const [first, second] = tabs(t, 2);
      await save(second, 'guest');
      const guest = second.session.uuid;
      const { requestId } = await refusalOf(save(second, 'late', { timeoutMs: 0 }));
      assertHas(await first.login({ userId: id('followed'), password }), { leftGuest: guest });
      await assert.rejects(save(second, 'stray'), { code: 'player_changed' });
      await assert.rejects(save(second, 'late', { requestId }), { code: 'player_changed' });
      assertHas(await second.call('listSaves'), { saves: [] });
      assert.equal(second.session.uuid, uuid);

      assert.deepEqual(second.leftGuests, [guest]);
      second.returnToGuest();
      assert.deepEqual(await load(second), ['guest']);
      assert.deepEqual(first.leftGuests, []);

      await first.login({ userId: id('followed'), password });
      await until(() => second.getAccount().catch(() => null));
      await first.logout();
      await assert.rejects(save(second, 'stray'), { code: 'player_changed' });
      assert.notEqual(second.session?.uuid, uuid);
      assert.deepEqual(second.leftGuests, [guest]);
    });

    it(`goes through link, unlink and deleteAccount, over ${way}`, async (t) => {
      const [client] = tabs(t, 1);
      await save(client, 'first');
      const { uuid } = client.session;
      await client.link({ userId: id('linked'), password });
      assertHas(client.session, { uuid, userId: id('linked') });
      await assert.rejects(client.link({ idToken: 'not one', proof: { password } }),
        { code: 'invalid_token' });
      const { ways } = await client.getAccount();
      await assert.rejects(client.unlink({ way: ways[0].way, password }), { code: 'last_way' });
      await assert.rejects(client.deleteAccount({ password: 'wrong horse' }),
        { code: 'invalid_credentials' });
      await client.deleteAccount({ password });
      assertHas(await client.call('listSaves'), { saves: [] });
      assert.notEqual(client.session.uuid, uuid);
      assert.deepEqual([client.reasons, client.leftGuests], [[], []]);
    });

    it(`comes from a resetPassword whose reply is lost, over ${way}`, async (t) => {
      const { uuid, userId } = await newAccount(t, id('forgot'));
      const relay = await openRelay(t, cluster);
      const [client] = tabs(t, 1, relay);
      await save(client, 'guest');
      const guest = client.session.uuid;
      const code = (await operate('reset-code', uuid)).trim();
      relay.loseReplyWith = 'refreshToken';
      await client.resetPassword({ userId, code, newPassword: 'battery staple' });
      assert.equal(relay.loseReplyWith, null);
      assertHas(await client.getAccount(), { uuid });
      assert.deepEqual(client.leftGuests, [guest]);
    });

    it(`is not passed over by register once its token has expired, over ${way}`, async (t) => {
      const session = await newAccount(t, id('lapsed'));
      const token = await cluster.expire(session.token);
      const client = open(t, cluster, { ...options, session: { ...session, token } });
      await assert.rejects(client.register({ userId: id('second'), password }),
        { code: 'already_signed_in' });
    });
  }
});

describe('the client and the throttle', () => {
  const cluster = useCluster();

  it('passes it on, and does not wait it out', async (t) => {
    const client = open(t, cluster, { timeoutMs: Infinity });
    await client.register({ userId: 'guesser', password });
    const wrong = { password: 'wrong horse' };
    await until(async () => (await refusalOf(client.deleteAccount(wrong))).code === 'rate_limited');
    await assert.rejects(client.unlink({ way: 'password', ...wrong }), { code: 'rate_limited' });
  });
});

describe('the client and a handler that is switched off', () => {
  const cluster = useCluster(['--rate-limit', '0']);
  const message = 'Back at noon';
  const words = { code: 'unavailable', message, switchedOff: true };

  async function turn(order, handler, token) {
    const notice = order === 'disable' ? ['--message', message] : [];
    await run(UMPIRE, 'maintenance', order, handler, ...notice, '--redis', cluster.redisUrl);
    const isOff = async () => (await post(cluster, request(handler), token)).switchedOff === true;
    await until(async () => (await isOff()) === (order === 'disable'));
  }

  it('fails at once, holds up nothing, and applies nothing twice', async (t) => {
    const cases = await Promise.all(WAYS.map(async ([, options]) => {
      const relay = await openRelay(t, cluster);
      const client = open(t, relay, options);
      await client.call('getWallet');
      Object.assign(relay, { loseReplyWith: 'version', isDownAfterLoss: true });
      const lost = refusalOf(save(client, 'once'));
      await until(() => relay.isDown);
      return { relay, client, lost };
    }));
    await turn('disable', 'putSave');
    for (const { relay, client, lost } of cases) {
      relay.isDown = false;
      assertHas(await lost, { ...words, mayHaveApplied: true });
      const forever = { timeoutMs: Infinity };
      const [off, other] = [save(client, 'never', forever), client.call('setName', { name: 'Al' })];
      await assert.rejects(off, { ...words, mayHaveApplied: false });
      await other;
    }
    await turn('enable', 'putSave');
    for (const { client, lost } of cases) {
      // Run a second time, it would meet `save_conflict`.
      await save(client, 'once', { requestId: (await lost).requestId });
      assert.deepEqual(await load(client), ['once']);
    }
  });

  it('gives the words for guestLogin and refresh, and lets an account in', async (t) => {
    const account = await post(cluster, request('register', { userId: 'early', password }));
    const session = { ...account, token: await cluster.expire(account.token) };
    await Promise.all([turn('disable', 'guestLogin'), turn('disable', 'refresh')]);
    for (const [, options] of WAYS) {
      const client = open(t, cluster, options);
      await assert.rejects(client.call('getWallet'), words);
      await client.login({ userId: 'early', password });
      await client.call('getWallet');
      const lapsed = open(t, cluster, { ...options, session });
      await assert.rejects(lapsed.call('getWallet'), words);
      assert.equal(lapsed.session, session);
    }
  });
});
