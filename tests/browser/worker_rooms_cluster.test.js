// Games in JavaScript as their authors meet them: the manual's files, the types and a real cluster.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { Cluster, env, SOURCE_DIR, UMPIRE } from './support/cluster.js';
import { serverCall } from './support/hosted.js';
import { blocks } from './support/manual.js';
import { until } from './support/wait.js';
import { assertHas, openWs, post } from './support/wire.js';

const TSC = join(SOURCE_DIR, 'tests/browser/node_modules/.bin/tsc');
const EXAMPLE = 'deploy/examples/four-in-a-row';
const IDS = { getWallet: 91, createRoom: 301, joinRoom: 302, move: 304, getRoom: 305 };

const NIM = `
import { game } from 'umpire-worker/rooms';

export default game('nim', {
  seats: 2,
  turnSeconds: 30, // with no onTimeout, the seat that runs out loses
  setup: (room) => ({ pile: 21, secret: room.randomInt(1, 9) }),
  moves: {
    take: {
      fields: { count: { type: 'int', min: 1, max: 3 } },
      run(room) {
        room.state.pile -= room.payload.count;
        if (room.state.pile <= 0) room.end({ winners: [room.seat] });
        else room.nextTurn();
      },
    },
  },
  view: (room, seat) => ({ pile: room.state.pile }), // seat is null for a spectator
});
`;

// Each expected error fails the check if it is not found, so the types cannot have become `any`.
const TYPED = `
import { serve } from 'umpire-worker';
import { gameHandlers } from 'umpire-worker/rooms';
import { GameRig } from 'umpire-worker/rooms/rig';
const typed = gameHandlers('typed', {
  seats: [2, 4],
  options: { size: { type: 'int' } },
  setup: (room) => ({ pile: room.options.size, names: ['a'] }),
  moves: {
    take: {
      fields: { count: { type: 'int' }, note: { type: 'string', optional: true } },
      run(room) {
        room.state.pile -= room.payload.count;
        // @ts-expect-error: the state has no such field
        room.state.heap;
        // @ts-expect-error: the pile is a number
        room.state.pile = 'none';
        // @ts-expect-error: it is not declared
        room.payload.amount;
        // @ts-expect-error: it may be absent
        room.payload.note.length;
        // @ts-expect-error: there is no such option
        room.options.colour;
        // @ts-expect-error: it is \`winners\`
        room.end({ winner: 0 });
      },
    },
    pass: { run: (room) => room.nextTurn() },
  },
  view(room, seat) {
    // @ts-expect-error: a view has no random numbers
    room.randomInt(1, 2);
    // @ts-expect-error: a spectator has no seat
    room.state.names[seat];
    return { left: room.state.pile };
  },
  bot({ view }) {
    // @ts-expect-error: a bot sees only the view
    view.pile;
    return view.left > 1 ? { move: 'take', payload: { count: 1 } } : { move: 'pass' };
  },
});
const mixed = serve('mixed', {
  ...typed,
  // @ts-expect-error: other handlers keep their types
  mine: { id: 1000, fields: { n: { type: 'int' } }, run: (call) => ({ m: call.payload.m }) },
});
new GameRig(mixed, { seats: 3 }).result?.winners[0].toFixed();
`;

const TIC_TAC_TOE_TEST = `
import assert from 'node:assert/strict';
import { GameRig } from 'umpire-worker/rooms/rig';
import rules from './tic-tac-toe.js';
function play(...cells) {
  const rig = new GameRig(rules);
  for (const cell of cells) rig.move(rig.turn[0], 'mark', { cell });
  return rig;
}
assert.deepEqual(play(0, 4, 1, 2, 8, 6).result.winners, [1]);
assert.deepEqual(play(0, 4, 8, 1, 7, 6, 2, 5, 3).result.winners, []);
const rig = play(4);
assert.equal(rig.move(1, 'mark', { cell: 4 }).code, 'cell_taken');
rig.advance(19_999);
assert.equal(rig.result, undefined);
rig.advance(1);
assert.deepEqual(rig.result, { winners: [0], ranking: [[0], [1]], reason: 'timeout' });
`;

describe('games in JavaScript', () => {
  const cluster = new Cluster();
  const folder = mkdtempSync(join(tmpdir(), 'umpire-rooms-'));
  const project = join(folder, 'four-in-a-row');
  const commands = blocks(`../${EXAMPLE}/README`, 'sh');
  const files = blocks('reference/rooms', 'js');
  const fileNamed = (name) => files.find((code) => code.startsWith(`// ${name}\n`));
  const outsider = {
    ...env,
    PATH: `${dirname(UMPIRE)}:${env.PATH}`,
    XDG_STATE_HOME: folder,
    npm_config_offline: 'true',
    npm_config_cache: join(folder, 'cache'),
  };
  delete outsider.NODE_TEST_CONTEXT;
  const shell = async (script, cwd = project) =>
    (await promisify(execFile)('bash', ['-ec', script], { cwd, env: outsider })).stdout;

  before(async () => {
    await shell(commands[0], folder);
    for (const name of ['rules.js', 'rules.test.js']) {
      copyFileSync(join(SOURCE_DIR, EXAMPLE, name), join(project, name));
    }
    writeFileSync(join(project, 'tic-tac-toe.js'), fileNamed('tic-tac-toe.js'));
    writeFileSync(join(project, 'nim.js'), NIM);
    const workers = ['nim.js', 'rules.js'].flatMap((name) => ['--worker', join(project, name)]);
    await cluster.start(workers, null);
    outsider.UMPIRE_ZMQ_PORT = cluster.zmqPort;
  });
  after(() => cluster.stop().finally(() => rmSync(folder, { recursive: true })));

  test('the example passes its test', async () => {
    assert.match(await shell('npm test'), /pass 2\b/);
  });

  test("the example's commands play the bot", async () => {
    const output = await shell(commands.find((each) => each.includes('addBot')));
    const { roomId, view } = JSON.parse(output.trim().split('\n').at(-1));
    assert.equal(view.columns[3][0], 0);
    const read = `umpire call getRoom '{"roomId":"${roomId}"}'`;
    await until(async () => JSON.parse(await shell(read)).view.columns.flat().includes(1));
  });

  test('tic-tac-toe has a turn timer, in under 45 lines', async () => {
    assert.ok(fileNamed('tic-tac-toe.js').split('\n').length < 45);
    writeFileSync(join(project, 'marks.js'), TIC_TAC_TOE_TEST);
    await shell('node marks.js');
  });

  test('a wrong field is a type error', async () => {
    writeFileSync(join(project, 'typed.ts'), TYPED);
    const options = '--noEmit --strict --checkJs --allowJs --module nodenext --lib es2022';
    await shell(`'${TSC}' ${options} typed.ts nim.js rules.js tic-tac-toe.js >&2`);
  });

  test('nim is played for a stake, beside another game', async (t) => {
    const seats = [];
    for (const requestId of ['first', 'second']) {
      const { token, uuid } = await post(cluster, { handlerId: 60, clientVersion: '1.0.0' });
      const { send, inbox, socket } = openWs(t, cluster, { token });
      await inbox.take(({ event }) => event === 'connection');
      socket.on('message', (text) => assert.doesNotMatch(String(text), /secret/));
      let count = 0;
      const call = (name, payload, id = `r${count++}`) =>
        send({ handlerId: IDS[name], clientVersion: '1.0.0', payload, requestId: id });
      const other = await call('createRoom', { game: 'four-in-a-row' });
      const payload = { goods: { currencies: { coins: 25 } } };
      const grant = { handler: 'serverGrant', player: uuid, payload, requestId };
      assertHas(await serverCall(cluster, grant), { status: 'success' });
      seats.push({ call, inbox, other });
    }
    const coins = () =>
      Promise.all(seats.map(async ({ call }) => (await call('getWallet')).balances.coins));
    const stake = { currencies: { coins: 10 } };
    const { roomId } = await seats[0].call('createRoom', { game: 'nim', stake });
    assertHas(await seats[1].call('joinRoom', { roomId }), { seat: 1 });
    await seats[1].inbox.take(({ data }) => data?.roomId === roomId && data.phase === 'playing');
    assert.deepEqual(await coins(), [15, 15]);

    const take = { roomId, move: 'take', payload: { count: 3 } };
    assertHas(await seats[1].call('move', take), { code: 'not_your_turn' });
    for (let turn = 0; turn < 7; turn++) {
      const { revision } = await seats[turn % 2].call('move', take, `take-${turn}`);
      assertHas(await seats[turn % 2].call('move', take, `take-${turn}`), { revision });
      const push = await seats[1].inbox.take(({ data }) => data?.revision === revision);
      assert.deepEqual(push.data.view, { pile: 18 - 3 * turn });
    }
    const { phase, result } = await seats[1].call('getRoom', { roomId });
    assert.deepEqual([phase, result.winners], ['ended', [0]]);
    await until(async () => (await coins())[0] === 35);
    assert.deepEqual(await coins(), [35, 15]);
    const other = await seats[1].call('getRoom', { roomId: seats[0].other.roomId });
    assertHas(other, { game: 'four-in-a-row', phase: 'waiting' });
  });
});
