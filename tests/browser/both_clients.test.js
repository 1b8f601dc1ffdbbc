// What the JavaScript and the C# client both promise, written once, against a real cluster.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { handlers as ids } from '../../proto/js/umpire.js';
import { refusalOf } from './support/client.js';
import { SOURCE_DIR, useCluster } from './support/cluster.js';
import { driveCSharp, driveJavaScript, fileStorage, lacksCSharp } from './support/drivers.js';
import { openMeddler } from './support/meddler.js';
import { Inbox, until } from './support/wait.js';
import { assertHas, post, request } from './support/wire.js';

const NEVER_MS = 600_000;
const PATIENT = { timeoutMs: 90_000, replyTimeoutMs: 30_000, heartbeatMs: NEVER_MS };
const [MOVE, GET_ROOM] = [304, 305];
const password = 'correct horse';

const idsIn = (requests) => [...new Set(requests.map(({ requestId }) => requestId))];

// A slot can be made only once, so a save that is applied a second time is refused.
const save = (client, slot, options) =>
  client.call('putSave', { slot: `s${slot}`, version: 0, data: slot }, options);
const countSaves = async (client) => (await client.call('listSaves')).saves.length;
const write = (client, text, again = true) =>
  client.do('move', 'write', { payload: { text, again } });
const untilRoom = (client, holds) => until(async () => holds(await client.do('room')));
const untilNotes = (client, ...notes) =>
  untilRoom(client, ({ view }) => String(view?.notes) === String(notes));

/** Returns the function that opens a client, behind a meddler of its own unless given `net`. */
function useDriver(cluster, drive) {
  const inboxes = [];
  const strays = new Inbox();
  let driver;
  before(async () => {
    driver = await drive((each) => (inboxes[each.client] ?? strays).put(each), cluster.folder);
  });
  after(() => driver?.stop());
  return async (t, { net, folder, ...options } = {}) => {
    net ??= await openMeddler(t, cluster);
    folder ??= mkdtempSync(join(cluster.folder, 'client-'));
    const events = new Inbox();
    const client = inboxes.push(events) - 1;
    const send = (op, name, fields) => driver.send({ op, client, name, ...fields });
    await send('open', null, { url: net.url, folder, pollMs: NEVER_MS, ...PATIENT, ...options });
    t.after(() => send('close'));
    const call = (name, payload, given) => send('call', name, { payload, ...given });
    const heard = (name) => events.messages.filter(({ event }) => event === name);
    return { net, folder, events, strays, heard, call, do: send };
  };
}

function callScenarios(cluster, open, name) {
  /** Closes the client, edits its stored session, and starts again as a new run would. */
  async function restart(t, old, edit = (session) => session) {
    await old.do('close');
    const [storage, key] = [fileStorage(old.folder), `umpire:${old.net.url}/`];
    storage.setItem(key, JSON.stringify(await edit(JSON.parse(storage.getItem(key)))));
    return open(t, { net: old.net, folder: old.folder });
  }

  it(`${name} retries passing refusals under one stamped id, and no others`, async (t) => {
    const client = await open(t);
    const codes = ['busy', 'rate_limited', 'timeout', 'unavailable'];
    client.net.plan(ids.putSave, ...codes.map((code) => ({ code })));
    assertHas(await save(client, 0), { slot: 's0' });
    assert.match(idsIn(client.net.sent(ids.putSave)).join(), /^um1\.[0-9a-f]{12}\.\d+@\d{16}$/);
    assertHas(await refusalOf(save(client, 0)), { mayHaveApplied: false, switchedOff: false });
    client.net.plan(ids.putSave, { code: 'unavailable', switchedOff: true });
    assertHas(await refusalOf(save(client, 1)), { mayHaveApplied: false, switchedOff: true });
    await assert.rejects(client.call('noSuchThing'), { code: 'handler_not_found' });
    await assert.rejects(client.call('ping', { a: 'é'.repeat(270_000) }), { code: 'too_large' });
    assert.deepEqual((await client.call('listRooms')).rooms, []);
  });

  it(`${name} applies changes once and in order through lost messages`, async (t) => {
    const client = await open(t);
    client.net.plan(ids.putSave, 'reply', undefined, 'request', 'reply');
    const replies = await Promise.all([0, 1, 2, 3].map((slot) => save(client, slot)));
    assert.deepEqual(replies.map(({ slot }) => slot), ['s0', 's1', 's2', 's3']);
    const sent = client.net.sent(ids.putSave);
    assert.match(sent.map(({ payload }) => payload.data).join(''), /^00+1+2+3+$/);
    assert.deepEqual([idsIn(sent).length, sent.length >= 7], [4, true]);
    assert.equal(await countSaves(client), 4);
  });

  it(`${name} resumes a change that it gave up on`, async (t) => {
    const client = await open(t);
    await save(client, 0);
    client.net.plan(ids.putSave, 'reply and network');
    const error = await refusalOf(save(client, 1, { timeoutMs: 1000 }));
    assertHas(error, { code: 'gave_up' });
    // A starved client may give up before it has sent anything.
    assert.equal(error.mayHaveApplied, idsIn(client.net.requests).includes(error.requestId));
    const resumed = save(client, 1, { requestId: error.requestId });
    // If it had not, the planned fault is still to come.
    const reply = await until(() => {
      client.net.isDown = false;
      return Promise.race([resumed, null]);
    });
    assertHas(reply, { slot: 's1' });
  });

  it(`${name} waits for a slow reply from umpire dev`, async (t) => {
    const client = await open(t, { replyTimeoutMs: 1000 });
    client.net.listed = { dev: true };
    await client.call('listRooms');
    client.net.plan(ids.putSave, { code: 'held', afterMs: 1500 });
    await assert.rejects(save(client, 0), { code: 'held' });
  });

  it(`${name} fails its calls when it is closed`, async (t) => {
    const client = await open(t);
    await save(client, 0);
    client.net.plan(ids.putSave, 'reply and network');
    const errors = Promise.all([1, 2].map((slot) => refusalOf(save(client, slot))));
    await until(() => client.net.isDown);
    await client.do('close');
    const outcomes = (await errors).map(({ code, mayHaveApplied }) => [code, mayHaveApplied]);
    assert.deepEqual(outcomes, [['closed', true], ['closed', false]]);
  });

  it(`${name} keeps its guest between runs, and through a refusal that may pass`, async (t) => {
    const first = await open(t);
    const data = { text: `"\\\n\0é😀 ${'x'.repeat(40_000)}`, numbers: [-1.5, 1e21, 2 ** 53] };
    await first.call('putSave', { slot: 'a', version: 0, data });
    const { uuid, token } = await first.do('player');
    const second = await restart(t, first, (session) => ({ ...session, token: 'forged' }));
    await assert.rejects(countSaves(second), { code: 'invalid_token' });
    assertHas(await second.do('player'), { uuid });
    const third = await restart(t, second, (session) => ({ ...session, token }));
    assert.deepEqual((await third.call('getSave', { slot: 'a' })).data, data);
  });

  it(`${name} registers, refreshes, logs out and in, through lost replies`, async (t) => {
    const userId = name.replace(/\W/g, '');
    let client = await open(t);
    await save(client, 0);
    const { uuid } = await client.do('player');
    client.net.plan(ids.register, 'reply');
    await client.do('register', userId, { password });
    assertHas(await client.do('player'), { uuid, userId });

    client.net.plan(ids.refresh, 'reply');
    for (const slot of [1, 2]) {
      client = await restart(t, client, async (session) => ({
        ...session,
        token: await cluster.expire(session.token),
      }));
      await Promise.all([countSaves(client), countSaves(client), save(client, slot)]);
      assert.equal(idsIn(client.net.sent(ids.refresh)).length, slot);
    }

    await client.do('logout');
    assert.equal(await countSaves(client), 0);
    await save(client, 0);
    const guest = (await client.do('player')).uuid;
    const [{ leftGuest }, saves] =
      await Promise.all([client.do('login', userId, { password }), countSaves(client)]);
    assert.deepEqual([leftGuest, saves], [guest, 3]);
    client = await restart(t, client);
    assertHas(await client.do('player'), { uuid, leftGuests: [guest] });

    await save(client, 3);
    client.net.plan(ids.putSave, 'reply and network');
    const stranded = refusalOf(save(client, 4));
    await until(() => client.net.isDown);
    await client.do('returnToGuest');
    client.net.isDown = false;
    const { code, requestId } = await stranded;
    assert.equal(code, 'player_changed');
    await assert.rejects(save(client, 4, { requestId }), { code });
    assert.equal(await countSaves(client), 1);
  });

  it(`${name} does not make a revoked player's calls as the next guest`, async (t) => {
    const client = await open(t);
    await save(client, 0);
    const { token } = await client.do('player');
    client.net.plan(ids.putSave, 'reply and network');
    const errors = Promise.all([1, 2].map((slot) => refusalOf(save(client, slot))));
    await until(() => client.net.isDown);
    await until(async () => !(await post(cluster, request('logout'), token)).code);
    await until(async () => (await post(cluster, request('getWallet'), token)).code);
    client.net.isDown = false;
    assert.deepEqual((await errors).map(({ code }) => code), ['token_revoked', 'token_revoked']);
    await client.events.take(({ data }) => data === 'token_revoked');
    assert.equal(await countSaves(client), 0);
  });
}

function socketScenarios(open, name) {
  async function startGame(t, bobOptions) {
    const [ann, bob] = [await open(t), await open(t, bobOptions)];
    const room = await ann.do('create', 'notes');
    assertHas(room, { phase: 'waiting', seat: 0 });
    await bob.do('join', room.roomId);
    for (const each of [ann, bob]) await untilRoom(each, ({ phase }) => phase === 'playing');
    // Any reading that the start has caused is over.
    await Promise.all([ann.do('refresh'), bob.do('refresh')]);
    return [ann, bob, room.roomId];
  }

  it(`${name} reconnects as the same player after a cut, and after silence`, async (t) => {
    const client = await open(t, { heartbeatMs: 100, replyTimeoutMs: 1500 });
    const { uuid } = await client.events.push('connection');
    for (const fail of [() => client.net.cut(), () => client.net.era++]) {
      fail();
      await client.events.push('reconnecting');
      assertHas(await client.events.push('connection'), { uuid });
    }
    await client.do('close');
    await until(() => client.net.sockets.size === 0);
  });

  it(`${name} keeps a room current through patches, gaps and a reconnect`, async (t) => {
    const [ann, bob, roomId] = await startGame(t);
    const readings = bob.net.sent(GET_ROOM).length;
    const texts = ['a/b', '~0', '-', '', '0'];
    for (const text of texts) {
      const { revision, view } = await write(ann, text);
      assert.equal(view.notes.at(-1), text);
      await untilRoom(bob, (room) => room.revision === revision);
      const whole = (await ann.call(GET_ROOM, { roomId })).view;
      assert.deepEqual((await bob.do('room')).view, { ...whole, secret: 'for 1' });
    }
    assert.equal(bob.net.sent(GET_ROOM).length, readings);

    const held = (bob.net.held = []);
    for (const text of 'abcd') await write(ann, text);
    await until(() => held.length === 4);
    for (const at of [0, 0, 1, 0, 3]) held[at]();
    await untilNotes(bob, 'b', 'c', 'd');
    await until(() => bob.heard('wrote').at(-1).data.text === 'd');
    assert.deepEqual(bob.heard('wrote').map(({ data }) => data.text), [...texts, 'a', 'b', 'd']);

    bob.net.goDown();
    ann.net.plan(MOVE, 'reply');
    await write(ann, 'missed');
    bob.events.messages.length = 0;
    bob.net.isDown = false;
    await bob.events.push('change');
    await untilNotes(bob, 'c', 'd', 'missed');

    ann.net.held = [];
    const taps = await Promise.allSettled([write(ann, 'x'), write(ann, 'y')]);
    assert.deepEqual(taps.map(({ reason }) => reason?.code), [undefined, 'stale_revision']);

    await bob.do('logout');
    await untilRoom(bob, ({ seat, view }) => seat === null && view?.secret === 'for null');
  });

  it(`${name} plays to a rematch with every push lost, and is watched`, async (t) => {
    const [ann, bob, roomId] = await startGame(t, { pollMs: 100 });
    const cy = await open(t);
    const { seat, timeLeft } = await cy.do('watch', roomId);
    assert.ok(seat === null && timeLeft > 300_000 && timeLeft < 601_000);
    bob.net.held = [];
    await write(ann, 'a', false);
    await untilRoom(bob, ({ yourTurn }) => yourTurn);
    assertHas(await write(bob, 'b', false), { yourTurn: false });
    await untilNotes(cy, 'a', 'b');
    assert.deepEqual((await ann.do('leave')).result.winners, [1]);
    const next = await ann.do('rematch');
    await untilRoom(bob, ({ rematchId }) => rematchId === next.roomId);
    assertHas(await bob.do('rematch'), { roomId: next.roomId, seat: 0 });
    await assert.rejects(cy.do('watch', 'notes.0000000000'), { code: 'not_found' });
  });

  it(`${name} finds a match, unless that is cancelled`, async (t) => {
    const [ann, bob, cy] = [await open(t), await open(t), await open(t, { pollMs: 100 })];
    const tickets = async () => (await ann.call('listRooms')).tickets.length;
    const search = ann.do('findMatch', 'notes');
    await until(tickets);
    await ann.do('cancel');
    assert.deepEqual([await search, await tickets()], [null, 0]);
    cy.net.held = [];
    const [one, other] = await Promise.all([bob, cy].map((each) => each.do('findMatch', 'notes')));
    assertHas(one, { roomId: other.roomId, phase: 'playing', seat: 1 - other.seat });
  });
}

function csharpCases(open) {
  it('C# reads and writes JSON whatever the culture', async (t) => {
    const client = await open(t, { http: true });
    const good = [' { "a" : [ ] , "b":{}} ', '"\\u00E9\\/\\b\\ud83d"', '[-0.5E+3,true,null]'];
    for (const text of good) {
      assert.deepEqual(JSON.parse(await client.do('parse', text)), JSON.parse(text));
    }
    const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
    assert.equal(await client.do('parse', nested(64)), nested(64));
    const bad = ['', '[1,]', '{1:2}', '{"a"}', '01', '1.', '-', '"\\x"', '"\\u12"', '"\n"'];
    for (const text of [...bad, '"a', '1 1', nested(65)]) {
      await assert.rejects(client.do('parse', text), { code: 'FormatException' }, text);
    }
    const payload = [-1.5, 0.1 + 0.2, 1e21, 1e-7, Number.MAX_VALUE, 5e-324];
    assert.deepEqual(await client.do('doubles', null, { payload }), payload);
    assert.equal(await client.do('others'), '[-9223372036854775807,18446744073709551615,-1,-0.1]');
    await assert.rejects(client.do('nan'), { code: 'ArgumentException' });
  });

  it('C# keeps to its thread, and outlives a listener that throws', async (t) => {
    const client = await open(t, { throws: true });
    await Promise.all([client.strays.push('thrown'), client.events.push('connected')]);
    await save(client, 0);
    await assert.rejects(client.do('elsewhere'), /the thread that made it/);
    await assert.rejects(client.do('noContext', client.net.url), /PollingContext.Install/);
  });

  it("C# keeps its session from the machine's other users", async (t) => {
    const client = await open(t, { http: true });
    await save(client, 0);
    const file = join(client.folder, encodeURIComponent(`umpire:${client.net.url}/`));
    assert.equal(statSync(file).mode & 0o777, 0o600);
  });

  it('C# plays on when its storage fails, but does not start on one it cannot read', async (t) => {
    const client = await open(t, { http: true });
    rmSync(client.folder, { recursive: true });
    await save(client, 0);
    await client.events.take(({ data }) => data === 'storage_failed');
    const { net, folder } = client;
    mkdirSync(join(folder, encodeURIComponent(`umpire:${net.url}/`)), { recursive: true });
    await assert.rejects(open(t, { net, folder }), { code: 'UnauthorizedAccessException' });
  });
}

describe('both clients', () => {
  const rules = `${SOURCE_DIR}tests/browser/support/notes.js`;
  const pack = `${SOURCE_DIR}deploy/content/empty`;
  const cluster = useCluster(['--worker', rules, '--rate-limit', '0', '--content', pack]);

  for (const [name, drive] of [['JavaScript', driveJavaScript], ['C#', driveCSharp]]) {
    if (drive === driveCSharp && lacksCSharp) {
      it('the C# client', { skip: lacksCSharp });
      continue;
    }
    describe(name, { concurrency: 4 }, () => {
      const open = useDriver(cluster, drive);
      callScenarios(cluster, open, name);
      callScenarios(cluster, (t, given) => open(t, { ...given, http: true }), `${name} by HTTP`);
      socketScenarios(open, name);
      if (drive === driveCSharp) csharpCases(open);
    });
  }
});
