// The JavaScript client against a real cluster, over a network that fails.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import WebSocket from 'ws';
import { Umpire, handlers } from '../../proto/js/umpire.js';
import { memoryStorage } from './support/client.js';
import { useCluster } from './support/cluster.js';
import { handlers as builtIn } from './support/handlers.js';
import { playDefense } from './support/play.js';
import { openRelay } from './support/relay.js';
import { Inbox, until } from './support/wait.js';
import { assertHas, http, post, request } from './support/wire.js';

const password = 'correct horse';
const TOWER = { type: 1, x: 0, y: 0 };

function open(t, { url }, options) {
  const client = new Umpire(url, { WebSocket, ...options });
  t.after(() => client.close());
  return client;
}

/** A WebSocket class that records the requests and replies that pass, in order. */
function recorder(log) {
  return class extends WebSocket {
    constructor(url, protocols) {
      super(url, protocols);
      this.on('message', (text) => log.push(JSON.parse(text)));
    }
    send(text) {
      log.push(JSON.parse(text));
      super.send(text);
    }
  };
}

describe('client', { concurrency: true }, () => {
  const cluster = useCluster();

  it("knows the platform's ids, and is told of every other handler and its kind", async () => {
    const listed = (await (await fetch(`${cluster.url}/api/handlers`)).json()).handlers;
    assert.deepEqual(Object.fromEntries(listed.map(({ name, id }) => [name, id])), builtIn);
    assertHas(builtIn, handlers);
    const kindOf = (name) => listed.find((each) => each.name === name).kind;
    assert.deepEqual(['getState', 'buyItem', 'login'].map(kindOf), ['read', 'change', 'shared']);
    assert.equal((await http(cluster, '/api/handlers', { body: '{}' })).status, 405);
  });

  it('plays a game and hears its pushes', async (t) => {
    const client = open(t, cluster);
    const inbox = new Inbox();
    for (const event of ['connection', 'getGold', 'moveStage']) {
      client.on(event, (data) => inbox.put({ event, data }));
    }
    const call = (name, payload) => client.call(name, payload).catch((error) => error);
    await playDefense({ call, inbox }, (await inbox.push('connection')).uuid);
  });

  it('keeps one change in flight and a read sees the changes before it', async (t) => {
    const log = [];
    const client = open(t, cluster, { WebSocket: recorder(log) });
    const tower = { ...TOWER };
    client.call('gameStart', { game: 'defense' });
    for (; tower.x < 3; tower.x++) client.call(22, tower);
    assertHas((await client.call('getState')).run, { gold: 700 });
    const order = log.filter(({ handlerId }) => handlerId).map(({ status }) => status ?? 'sent');
    assert.equal(log.find(({ handlerId }) => handlerId).handlerId, handlers.ping);
    assert.deepEqual(order, Array(6).fill(['sent', 'success']).flat());
  });

  it('notices a silent connection and returns as the same player', async (t) => {
    const relay = await openRelay(t, cluster);
    const client = open(t, relay, { heartbeatMs: 50, replyTimeoutMs: 1000 });
    await client.call('ping');
    const { uuid } = client.session;
    const states = [];
    client.onState((state) => states.push(state));
    relay.silence();
    await until(() => states.length >= 2);
    assert.deepEqual(states.slice(0, 2), ['reconnecting', 'connected']);
    assert.equal(client.session.uuid, uuid);
  });

  it('two tabs share one account through storage', async (t) => {
    const storage = memoryStorage();
    const first = open(t, cluster, { storage });
    const { uuid } = await first.register({ userId: 'twotabs', password });
    const second = open(t, cluster, { storage, WebSocket: null });
    const { token } = second.session;
    await first.call('changePassword', { password, newPassword: 'battery staple' });
    await until(async () => (await post(cluster, request('getState'), token)).code);
    await second.call('getState');
    assert.equal(second.session.uuid, uuid);
  });

  it('a guest in one tab does not displace the account of another', async (t) => {
    const storage = memoryStorage();
    const guest = open(t, cluster, { storage, WebSocket: null });
    const { uuid } = await open(t, cluster, { storage }).register({ userId: 'kept1', password });
    await guest.call('getState');
    assert.equal(guest.session.uuid, uuid);
    assertHas(open(t, cluster, { storage }).session, { uuid, userId: 'kept1' });
  });

  it("the session has the display name, and a rename keeps another tab's tokens", async (t) => {
    const storage = memoryStorage();
    const credentials = { userId: 'ann@example.com', password };
    const first = open(t, cluster, { storage });
    await first.register(credentials);
    assert.equal(first.session.name, `Player-${first.session.uuid.slice(0, 6)}`);
    const second = open(t, cluster, { storage, WebSocket: null });
    const { refreshToken } = await second.call('refresh', first.session);
    await first.call('setName', { name: 'Ann' });
    assertHas(open(t, cluster, { storage }).session, { name: 'Ann', refreshToken });
    const elsewhere = open(t, cluster);
    await elsewhere.login(credentials);
    assert.equal(elsewhere.session.name, 'Ann');
  });

  it('a call gives up while it waits its turn, and the next does not jump the queue', async (t) => {
    const relay = await openRelay(t, cluster);
    const client = open(t, relay);
    relay.isDown = true;
    const start = client.call('gameStart', { game: 'defense' }, { timeoutMs: Infinity });
    const hasty = client.call('purchaseTower', TOWER, { timeoutMs: 20 });
    const patient = client.call('purchaseTower', TOWER);
    let error;
    hasty.catch((refusal) => (error = refusal));
    await until(() => error);
    assert.equal(error.code, 'gave_up');
    assert.ok(error.requestId);
    Object.assign(relay, { isDown: false, loseReplyWith: 'towerTypes' });
    assert.equal(await Promise.race([start, patient]), await start);
    assertHas(await patient, { gold: 900 });
  });

  async function outliveReceipts(client) {
    for (let i = 0; i < 80; i++) await client.call('gameStart', { game: 'defense' });
  }

  for (const [way, options] of [['WebSocket', {}], ['HTTP', { WebSocket: null }]]) {
    const userId = (name) => name + way.toLowerCase();

    it(`a purchase whose reply is lost is made once over ${way}`, async (t) => {
      const relay = await openRelay(t, cluster);
      const client = open(t, relay, options);
      await client.call('gameStart', { game: 'defense' });
      relay.loseReplyWith = 'towerId';
      assertHas(await client.call('purchaseTower', TOWER), { gold: 900 });
      assert.equal(relay.loseReplyWith, null);
      assertHas((await client.call('getState')).run, { gold: 900 });
    });

    it(`a call that gave up can be resumed over ${way}`, async (t) => {
      const relay = await openRelay(t, cluster);
      const client = open(t, relay, options);
      await client.call('gameStart', { game: 'defense' });
      Object.assign(relay, { loseReplyWith: 'towerId', isDown: true });
      const error = await client.call('purchaseTower', TOWER, { timeoutMs: 300 }).catch((e) => e);
      assert.equal(error.code, 'gave_up');
      relay.isDown = false;
      assertHas(await client.call('purchaseTower', TOWER, { requestId: error.requestId }),
        { gold: 900 });
    });

    it(`a call that is resumed too late is not made again over ${way}`, async (t) => {
      const client = open(t, cluster, options);
      const { requestId } = await client.call('gameStart', { game: 'defense' });
      await outliveReceipts(client);
      await client.call('purchaseTower', TOWER);
      const laterVisit = open(t, cluster, { ...options, session: client.session });
      await assert.rejects(laterVisit.call('gameStart', { game: 'defense' }, { requestId }), {
        code: 'request_too_old',
      });
      assertHas((await client.call('getState')).run, { gold: 900 });
    });

    it(`a call that was never sent is made once, however late, over ${way}`, async (t) => {
      const client = open(t, cluster, options);
      await client.call('gameStart', { game: 'defense' });
      const { requestId } = await client
        .call('purchaseTower', TOWER, { timeoutMs: 0 })
        .catch((error) => error);
      await outliveReceipts(client);
      const resume = () => client.call('purchaseTower', TOWER, { requestId });
      assert.deepEqual(await resume(), await resume());
      await outliveReceipts(client);
      await assert.rejects(resume(), { code: 'request_too_old' });
    });

    it(`final refusals reject and block nothing over ${way}`, async (t) => {
      const client = open(t, cluster, options);
      const deep = JSON.parse(`${'{"a":'.repeat(40)}0${'}'.repeat(40)}`);
      await assert.rejects(client.call('gameEnd', { score: 1 }), { code: 'no_run' });
      await assert.rejects(client.call('gameStart', deep), { code: 'bad_request' });
      await assert.rejects(client.call(2, { text: 'x'.repeat(600_000) }), { code: 'too_large' });
      await assert.rejects(client.call('gameStrat'), /no handler 'gameStrat'/);
      await client.call('gameStart');
      const pending = client.call('getState');
      client.close();
      await assert.rejects(pending, { name: 'UmpireError', code: 'closed' });
    });

    it(`a guest registers, logs out and logs in again over ${way}`, async (t) => {
      const client = open(t, cluster, options);
      await client.call('gameStart', { game: 'defense' });
      const { uuid } = client.session;
      const credentials = { userId: userId('cycle'), password };
      assertHas(await client.register(credentials), { uuid });
      await client.logout();
      assertHas(await client.call('getState'), { run: null });
      assert.notEqual(client.session.uuid, uuid);
      await assert.rejects(client.login({ ...credentials, password: 'wrong horse' }),
        { code: 'invalid_credentials' });
      await client.login(credentials);
      assertHas((await client.call('getState')).run, { gold: 1000 });
      assertHas(client.session, { uuid, userId: credentials.userId });
    });

    it(`an expired token is refreshed and stored over ${way}`, async (t) => {
      const account = await post(cluster, request('register', { userId: userId('old'), password }));
      const session = { ...account, token: await cluster.expire(account.token) };
      const storage = memoryStorage();
      const client = open(t, cluster, { ...options, session, storage });
      await Promise.all([client.call('getState'), client.call('getState'), client.call(2)]);
      assert.equal(client.session.uuid, account.uuid);
      assert.notEqual(client.session.refreshToken, account.refreshToken);
      assert.deepEqual([...storage.items.values()].map((text) => JSON.parse(text)),
        [client.session]);
    });

    it(`calls of a player who was logged out are not made as another over ${way}`, async (t) => {
      const client = open(t, cluster, options);
      await client.call('getState');
      const { uuid, token } = client.session;
      const reasons = [];
      client.onSession((_, reason) => reason && reasons.push(reason.code));
      // The other tests' passwords can make the account worker `busy`.
      await until(async () => !(await post(cluster, request('logout'), token)).code);
      await until(async () => (await post(cluster, request('getState'), token)).code);
      const calls = [client.call('gameStart'), client.call('gameStart')];
      await Promise.all(calls.map((call) => assert.rejects(call, { code: 'token_revoked' })));
      assert.deepEqual(reasons, ['token_revoked']);
      assertHas(await client.call('getState'), { run: null });
      assert.notEqual(client.session.uuid, uuid);
    });
  }
});

describe('client under a rate limit', () => {
  const cluster = useCluster(['--rate-limit', '3']);

  it('sends a limited request again with the same id', async (t) => {
    const log = [];
    const client = open(t, cluster, { WebSocket: recorder(log) });
    const limited = () => log.find(({ code }) => code === 'rate_limited');
    await until(async () => (await client.call('gameStart')) && limited());
    const attempts = log.filter(({ requestId }) => requestId === limited().requestId);
    assert.equal(attempts.at(-1).status, 'success');
    assert.match(limited().requestId, /^um1\.[0-9a-f]{12}\.\d+(@\d{16})?$/);
  });
});

// On its own, since the clock is global.
describe('client with a wrong clock', () => {
  const cluster = useCluster();

  it("stamps a change by the server's clock, also after its own has been set", async (t) => {
    const clients = [open(t, cluster), open(t, cluster, { WebSocket: null })];
    const { now } = Date;
    t.after(() => (Date.now = now));
    for (const days of [-400, 400]) {
      Date.now = () => now() + days * 86_400_000;
      for (const client of clients) {
        const before = now();
        const { requestId } = await client.call('gameStart');
        const stampMs = Math.floor(Number(requestId.split('@')[1]) / 1000);
        assert.ok(before <= stampMs && stampMs <= now(), requestId);
      }
    }
  });
});
