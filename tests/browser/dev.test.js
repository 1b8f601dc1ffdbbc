// `umpire dev` on a game that is edited while it runs. HOLD_SECONDS=60 holds the breakpoint longer.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import WebSocket from 'ws';
import { Umpire } from '../../proto/js/umpire.js';
import { env, run, SOURCE_DIR, UMPIRE } from './support/cluster.js';
import { Inbox, until } from './support/wait.js';

// Past a request's deadline, the clocks' skew, and the time after which `umpire call` sends again.
const HOLD_MS = 1000 * Number(process.env.HOLD_SECONDS ?? 7.5);
const DAY_MS = 24 * 60 * 60 * 1000;
const SDK = pathToFileURL(join(SOURCE_DIR, 'proto/js-worker/worker.js'));

const rules = (more = '', name = 'game') => `import { serve } from '${SDK}';
import { gameHandlers } from '${new URL('rooms.js', SDK)}';
import { word } from '../common/word.mjs';
const add = (call) => {
  const total = (call.read('count')?.total ?? 0) + 1;
  if (call.payload.pause) debugger;
  call.write('count', { total });
  return { total };
};
serve('${name}', {
  boom: { id: 1000, run: () => ({ x: undefined.x }) },
  add: { id: 1001, documents: ['count'], run: add },
  look: { id: 1002, kind: 'read', documents: ['count'], run: (call) =>
    ({ word, prize: call.content('prize'), now: call.now, total: call.read('count')?.total }) },
  pay: { id: 1003, wallet: true, run: (call) => void call.grant(call.payload.name, 1) },
  score: { id: 1004, run: (call) => call.submitScore(call.payload.name, 5) },
  later: { id: 1005, run: (call) => call.schedule('t', call.now + call.payload.ms, 'ring') },
  ring: { id: 1006, access: 'internal', documents: ['count'], run: add },
  share: { id: 1007, record: { kind: 'pot', key: 'name', create: true }, documents: ['count'],
    run: add },
  ...gameHandlers('duel', { seats: 2, turnSeconds: 3600, setup: () => ({}),
    moves: { pass: { run: (room) => room.nextTurn() } }, view: ({ ended }) => ({ ended }) }),
  ${more}
}, { checkPack(pack) { if (pack.custom.prize < 0) throw new Error('no debts'); } });
`;

describe('umpire dev', () => {
  const root = mkdtempSync(join(tmpdir(), 'umpire-'));
  const game = join(root, 'game');
  const PORTS = ['--port=0', '--zmq-port=0'];
  let dev;

  function save(name, text) {
    const path = join(game, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}~`, text);
    renameSync(`${path}~`, path);
  }

  async function start(words, variables) {
    const child = spawn(UMPIRE, [...words, ...PORTS], { cwd: game, env: { ...env, ...variables } });
    const self = { log: '', exit: once(child, 'close') };
    let output = '';
    child.stdout.on('data', (text) => (output += text));
    child.stderr.on('data', (text) => (self.log += text));
    const kill = () => child.kill();
    process.once('exit', kill);
    self.exit.then(() => process.off('exit', kill));
    await until(() => output.includes('\n') || child.exitCode !== null);
    const [, address, zmqPort] = /^ready http=(\S+) zmq=\S+:(\d+) workers=/.exec(output) ?? [];
    if (!address) await self.exit;
    self.url = address && `http://${address}`;
    self.command = (...more) => run(UMPIRE, ...more, '--zmq-port', zmqPort);
    self.stop = async () => {
      kill();
      assert.equal((await self.exit)[0], 0, self.log);
      assert.doesNotMatch(self.log, /Sanitizer|: runtime error: /);
    };
    return self;
  }

  async function assertRefused(words, reason) {
    const refused = await start(words);
    if (refused.url) await refused.stop();
    assert.equal(refused.url, undefined);
    assert.match(refused.log, reason);
  }

  function newPlayer(t, { url } = dev, options = {}) {
    const client = new Umpire(url, { WebSocket, ...options });
    t.after(() => client.close());
    return client;
  }

  async function saveUntil(said, name, text) {
    const from = dev.log.length;
    save(name, text);
    await until(() => said.test(dev.log.slice(from)));
  }

  /** Resolves with the new worker's pid, once the old one has gone. */
  async function reload(text) {
    await saveUntil(/reloaded rules/, 'rules.mjs', text);
    return until(async () => {
      const { services } = JSON.parse(await dev.command('status', '--json'));
      const ours = services.filter(({ name }) => ['game', 'renamed'].includes(name));
      const workers = ours.flatMap((service) => service.workers);
      return workers.length === 1 && workers[0].pid;
    });
  }

  before(async () => {
    save('rules.mjs', rules());
    save('../common/word.mjs', "export const word = 'one';");
    save('pack/custom/prize.json', '1');
    save('pack/wallet/currency.json', '[{"id": "coins"}]');
    save('pack/boards.json', '{"daily": {"periods": ["daily"]}}');
    save('public/index.html', 'the page');
    dev = await start(['dev', '--inspect', '--inspect-port=0', '--rate-limit=0']);
    assert.ok(dev.url, dev.log);
  });
  after(() => dev.stop().finally(() => rmSync(root, { recursive: true })));

  test('serves what is saved, and loses no request meanwhile', async (t) => {
    const [ann, bob] = [newPlayer(t), newPlayer(t)];
    assert.equal(await (await fetch(dev.url)).text(), 'the page');
    let [sent, isSending] = [0, true];
    const sending = (async () => {
      for (; isSending; await sleep(10)) assert.equal((await bob.call('add')).total, ++sent);
    })();
    const edits = [
      ['../common/word.mjs', "export const word = 'two';", ({ word }) => word === 'two'],
      ['pack/custom/prize.json', '2', ({ prize }) => prize === 2],
    ];
    for (const [name, text, isServed] of edits) {
      const savedAt = performance.now();
      save(name, text);
      await until(async () => isServed(await ann.call('look')));
      t.diagnostic(`${name} was served after ${Math.round(performance.now() - savedAt)} ms`);
    }
    isSending = false;
    await sending;
  });

  test('follows handlers that come and go, and a new name', async (t) => {
    const ann = newPlayer(t);
    await reload(rules('extra: { id: 1100, run() {} }'));
    await ann.call('extra');
    await reload(rules());
    await assert.rejects(ann.call('extra'), { code: 'handler_not_found' });
    await reload(rules('', 'renamed'));
    await ann.call('look');
  });

  test('keeps the last good rules and pack', async (t) => {
    const ann = newPlayer(t);
    const { word, prize } = await ann.call('look');
    const unstarted = /SyntaxError[^]*the rules did not start[^]*last good rules/;
    await saveUntil(unstarted, '../common/word.mjs', 'export const = ;');
    await saveUntil(/last good pack.*prize/, 'pack/custom/prize.json', '{');
    await saveUntil(/last good pack.*no debts/, 'pack/custom/prize.json', '-1');
    const kept = await ann.call('look');
    assert.deepEqual([kept.word, kept.prize], [word, prize]);
    await saveUntil(/reloaded the pack/, 'pack/custom/prize.json', '3');
    await saveUntil(/reloaded rules/, '../common/word.mjs', "export const word = 'three';");
    await until(async () => (await ann.call('look')).word === 'three');
  });

  test('has requests wait if the last good rules die while the files are broken', async (t) => {
    const ann = newPlayer(t);
    const dying = rules('die: { id: 1101, run: () => process.exit(1) }', 'renamed');
    await reload(dying);
    await saveUntil(/last good rules/, 'rules.mjs', '(');
    const from = dev.log.length;
    const died = ann.call('die').catch(({ code }) => code);
    await until(() => /replacing child/.test(dev.log.slice(from)));
    const waiting = newPlayer(t).call('add');
    await until(() => /keeps failing/.test(dev.log.slice(from)));
    await reload(dying);
    assert.equal((await waiting).total, 1);
    assert.equal(await died, 'internal_error');
  });

  test('shows a stack, and refuses names that the pack does not declare', async (t) => {
    const ann = newPlayer(t);
    const message = /^boom threw: TypeError.*\n +at .*rules\.mjs:11:\d+\)$/;
    await assert.rejects(ann.call('boom'), { code: 'internal_error', message });
    await until(() => /error: +at .*rules\.mjs:11:\d+\)\n/.test(dev.log));
    await ann.call('pay', { name: 'coins' });
    await assert.rejects(ann.call('pay', { name: 'coin' }), { message: /nearest is 'coins'/ });
    await assert.rejects(ann.call('pay', { name: 'coin' }), { code: 'internal_error' });
    await assert.rejects(ann.call('score', { name: 'dialy' }), { message: /nearest is 'daily'/ });
  });

  test('waits at a breakpoint, and then commits once', async (t) => {
    const ann = newPlayer(t, dev, { replyTimeoutMs: 7000 });
    const bob = newPlayer(t);
    const pid = await reload(rules('', 'renamed'));
    const listening = RegExp(`\\[${pid}\\].*(ws://127.0.0.1:\\S+)\\n`);
    const socket = new WebSocket((await until(() => listening.exec(dev.log)))[1]);
    t.after(() => socket.terminate());
    const inbox = new Inbox();
    socket.on('message', (text) => inbox.put(JSON.parse(text)));
    await once(socket, 'open');
    socket.send(JSON.stringify({ id: 1, method: 'Debugger.enable' }));
    await inbox.take(({ id }) => id === 1);

    await ann.call('look');
    const held = ann.call('add', { pause: true });
    await inbox.take(({ method }) => method === 'Debugger.paused');
    const behind = [ann.call('add'), bob.call('add'), dev.command('call', 'add', '--new-guest')];
    await sleep(HOLD_MS);
    socket.send(JSON.stringify({ id: 2, method: 'Debugger.resume' }));
    const replies = await Promise.all([held, ...behind]);
    replies.push(JSON.parse(replies.pop()));
    assert.deepEqual(replies.map(({ total }) => total), [1, 2, 1, 1]);
    assert.equal((await ann.call('look')).total, 2);
    assert.ok(!inbox.messages.some(({ method }) => method === 'Debugger.paused'));
    assert.equal(socket.readyState, WebSocket.OPEN);
  });

  test('answers only at localhost', async () => {
    const statusWith = async (headers) =>
      (await once(get(`${dev.url}/healthz`, { headers, agent: false }), 'response'))[0].resume()
        .statusCode;
    assert.equal(await statusWith({ Host: 'localhost:5173' }), 200);
    assert.equal(await statusWith({ Host: 'game.example' }), 403);
    assert.equal(await statusWith({ 'X-Forwarded-For': '127.0.0.1' }), 403);
    const [error] = await once(new WebSocket(`${dev.url}/ws`, { headers: { Via: 'x' } }), 'error');
    assert.match(error.message, /403/);
  });

  test('takes no setting that is for the public', async () => {
    const other = ['dev', '--data=other'];
    for (const flag of ['--bind', '--zmq-bind', '--worker-bind', '--metrics-bind']) {
      await assertRefused([...other, `${flag}=0.0.0.0`], RegExp(`${flag} must be a loopback`));
    }
    await assertRefused([...other, '--trusted-proxy=127.0.0.1'], /no --trusted-proxy/);
    await assertRefused([...other, '--allow-origin=*'], /must be on localhost/);
    await assertRefused([...other, `--redis=unix://${root}/none.sock`], /no --redis/);
    await assertRefused(['up', '--inspect'], /--inspect/);
  });

  test('leaves `up` as it is, and its data alone', async (t) => {
    const up = await start(['up', '--game=.', '--data=real'], { UMPIRE_INSPECT: '1' });
    try {
      const ann = newPlayer(t, up);
      await assert.rejects(ann.call('boom'), { message: 'boom failed' });
      await ann.call('pay', { name: 'coin' });
      await assert.rejects(up.command('clock', '1d'), /only the clock of `umpire dev`/);
      assert.doesNotMatch(up.log, /Debugger/);
    } finally {
      await up.stop();
    }
    await assertRefused(['dev', '--data=real'], /may be real players'/);
  });

  test('moves the clock for handlers, timers, boards and sessions, and for good', async (t) => {
    const ann = newPlayer(t);
    await ann.register({ userId: 'ann-of-tomorrow', password: 'a long enough secret' });
    await ann.call('later', { ms: DAY_MS });
    await ann.call('score', { name: 'daily' });
    const rows = async () =>
      (await ann.call('getLeaderboard', { board: 'daily', period: 'daily' })).entries.length;
    const today = await ann.call('look');
    assert.equal(today.total, undefined);
    await assert.rejects(dev.command('clock', '12'), /such as 90s/);
    await assert.rejects(dev.command('clock', '3651d'), /at most 3650 days/);

    // His stamps still have the old time afterwards.
    const bob = newPlayer(t, dev, { WebSocket: null });
    await bob.call('share', { name: 'a' });
    const { roomId } = await ann.call('createRoom', { game: 'duel' });
    await bob.call('joinRoom', { roomId });
    const room = () => ann.call('getRoom', { roomId });
    await until(async () => (await room()).phase === 'playing');
    const inFolder = (...words) => run('env', '--chdir', game, UMPIRE, ...words);
    assert.match(await inFolder('clock', '1d1h'), /ahead by 1d1h0m0s/);
    assert.ok((await ann.call('look')).now > today.now + DAY_MS);
    await until(async () => (await ann.call('look')).total === 1);
    assert.equal((await ann.call('add')).total, 2);
    assert.equal(await rows(), 0);
    await ann.call('score', { name: 'daily' });
    assert.equal(await rows(), 1);
    assert.equal((await bob.call('share', { name: 'a' })).total, 2);
    const { reason } = await until(async () => (await room()).result);
    assert.equal(reason, 'timeout');

    const userId = 'ann-of-tomorrow';
    const code = (await inFolder('reset-code', ann.session.uuid)).trim();
    await bob.resetPassword({ userId, code, newPassword: 'another long secret' });
    assert.equal(bob.session.userId, userId);

    await inFolder('backup', 'ahead.backup');
    await dev.stop();
    await assertRefused(['up', '--game=.'], /into the future/);
    const up = await start(['up', '--game=.', '--data=empty']);
    const restored = inFolder('restore', 'ahead.backup', '--data=empty');
    await assert.rejects(restored, /from this cluster's future/).finally(up.stop);
    dev = await start(['dev']);
    const later = await newPlayer(t).call('look');
    assert.ok(later.now > today.now + DAY_MS);
    assert.equal(later.prize, 3);
  });
});
