// The page only draws, and says what the player did. The rules decide what that was worth.
import { umpire } from './client.js';
import { Rooms } from './vendor/rooms.js';

const HIGHEST = 60;
const RETRY_MS = 3000;

const rooms = new Rooms(umpire);
/** @type {Awaited<ReturnType<typeof rooms.join>> | undefined} */
let duel;
const otherTabs = new BroadcastChannel('changes');
/** @type {ReturnType<typeof setTimeout> | undefined} */
let retry;

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(action: () => Promise<unknown>) => () => Promise<unknown>} Shows why it is refused. */
const attempt = (action) => () => {
  byId('problem').textContent = '';
  return action().catch((error) => {
    byId('problem').textContent = error.message;
    clearTimeout(retry);
    if (error.switchedOff) retry = setTimeout(load, RETRY_MS);
  });
};

// A double click or tap counts once, whatever has come under the finger by then.
addEventListener('click', (event) => event.detail > 1 && event.stopPropagation(), true);

/** @type {(button: HTMLElement, action: () => Promise<unknown>) => void} */
function onClick(button, action) {
  let isWaiting = false;
  button.onclick = async () => {
    if (isWaiting) return;
    isWaiting = true;
    await attempt(action)();
    isWaiting = false;
    otherTabs.postMessage(null);
  };
}

const tiles = Array.from({ length: HIGHEST }, (_, index) => {
  const tile = document.createElement('button');
  tile.textContent = String(index + 1);
  tile.disabled = true;
  onClick(tile, () => guess(index + 1));
  return tile;
});

/** @type {(status: string, range: {low: number, high: number}, canGuess?: boolean) => void} */
function draw(status, { low, high }, canGuess = true) {
  byId('status').textContent = status;
  for (const [index, tile] of tiles.entries()) {
    const isPossible = index + 1 >= low && index + 1 <= high;
    tile.disabled = !canGuess || !isPossible;
    tile.classList.toggle('found', isPossible && low === high);
  }
  for (const id of ['hint', 'bot', 'invite']) byId(id).hidden = Boolean(duel);
  byId('leave').hidden = !duel;
}

/** @param {{low: number, high: number, guesses: number, found?: boolean}} round */
function drawRound(round) {
  const status = round.found ? 'Found it!' : 'Which number is hidden?';
  byId('again').hidden = !round.found;
  if (!duel) draw(`${status} Guesses: ${round.guesses}`, round, !round.found);
}

function drawDuel() {
  if (!duel) return;
  const { phase, result, seat, view = { low: 1, high: HIGHEST }, yourTurn } = duel;
  const hasWon = result?.winners.some((winner) => winner === seat);
  const why = result?.reason === 'timeout' ? ' The time ran out.' : '';
  const status = {
    waiting: 'Send this page’s address to a friend.',
    playing: yourTurn ? 'Your turn.' : 'Their turn…',
    ended: (hasWon ? 'You won!' : 'The duel is over.') + why,
  };
  draw(status[phase], view, yourTurn);
  byId('leave').textContent = phase === 'playing' ? 'Resign' : 'Leave';
}

function drawClock() {
  const ms = duel?.timeLeft() ?? null;
  byId('clock').textContent = ms === null ? '' : `${Math.ceil(ms / 1000)} s`;
}

async function drawWallet() {
  const { balances, items } = await umpire.call('getWallet');
  byId('wallet').textContent = `Coins: ${balances.coins} · Hints: ${items.hint ?? 0}`;
}

async function drawRanks() {
  const board = 'fewest-guesses';
  const { entries } = await umpire.call('getLeaderboard', { board, period: 'daily', limit: 5 });
  byId('ranks').replaceChildren();
  for (const { name, score } of entries) {
    byId('ranks').appendChild(document.createElement('li')).textContent = `${name}: ${score}`;
  }
}

/** @param {number} number */
async function guess(number) {
  if (duel) return duel.move('guess', { number });
  const round = await umpire.call('guess', { number });
  drawRound(round);
  if (round.found) await Promise.all([drawWallet(), drawRanks()]);
}

// A duel's id is in the page's address, which is then the invitation, and survives a reload.
async function followAddress() {
  duel?.close();
  duel = undefined;
  drawRound(await umpire.call('getRound'));
  if (!location.hash) return;
  duel = await rooms.join(location.hash.slice(1));
  duel.onChange(drawDuel);
  drawDuel();
  scrollTo(0, 0);
}

/** @param {boolean} withBot */
async function startDuel(withBot) {
  const room = await rooms.create('number-duel');
  if (withBot) await room.addBot();
  room.close();
  location.hash = room.roomId;
}

byId('board').append(...tiles);
onClick(byId('buy'), () => umpire.call('buyItem', { offerId: 'hint' }).then(drawWallet));
onClick(byId('hint'), () => umpire.call('useHint').then(drawRound).then(drawWallet));
onClick(byId('again'), () => umpire.call('getRound').then(drawRound));
onClick(byId('bot'), () => startDuel(true));
onClick(byId('invite'), () => startDuel(false));
onClick(byId('leave'), async () => {
  if (duel?.phase !== 'ended') await duel?.leave();
  location.hash = '';
});
setInterval(drawClock, 250);
addEventListener('hashchange', attempt(followAddress));

// The player may have played on in another tab, or on another device. A duel keeps itself current.
const load = attempt(() => Promise.all([duel ?? followAddress(), drawWallet(), drawRanks()]));
document.addEventListener('visibilitychange', () => document.hidden || load());
otherTabs.onmessage = load;
umpire.on('connection', load);
umpire.onSession((_, refusal) => refusal && (byId('problem').textContent = refusal.message));
umpire.onState((state) => {
  byId('connection').dataset.state = state;
  byId('connection').textContent = state === 'connected' ? 'Online' : 'Offline';
});
