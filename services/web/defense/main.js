// Tower defence. game.js talks to the server, field.js draws, and this file joins them to the page.
import { LINKS } from '../home/links.js';
import {
  byId,
  cheatPanel,
  everyFrame,
  formatNumber,
  leaderboardPanel,
  messagesPanel,
  notify,
  notifyError,
  onPlayer,
  openPage,
} from '../kit/kit.js';
import { mountField, towerAt } from './field.js';
import { Game } from './game.js';
import { offerMaps, showMenu } from './menu.js';
import { showReadouts } from './readouts.js';
import { mountShop } from './shop.js';

const LAST_LOOK_MS = 900; // at the end of a battle, before the result covers it
const CLOSE_CALL_MS = 1000;
const WELCOME = {
  title: 'Hold the castle',
  text: 'Pick a map, and stop the monsters with towers.',
};
/** @type {Record<string, string | undefined>} */
const SHORTCUTS = { u: 'upgrade', s: 'sell', n: 'next' };

const umpire = openPage(LINKS);
const game = new Game(umpire);
const shop = mountShop(game);
const field = mountField(game, build);
const scores = leaderboardPanel(umpire, { board: 'defense' });
let menu = WELCOME;
let hasLoaded = false;
let endingTried = 0;

/** @param {Promise<unknown>} change After a refusal the page may be out of date, so it asks. */
function attempt(change) {
  return change.catch((error) => {
    notifyError(error);
    return game.refresh().catch(notifyError);
  });
}

// For buttons that are about to be hidden or disabled, which would leave the keys with no target.
const focusField = () => field.canvas.focus({ preventScroll: true });

/** @param {import('./types.js').Point} cell */
function build(cell) {
  const towerType = shop.chosen();
  if (towerType && !towerAt(game.run, cell)) attempt(game.build(towerType, cell));
}

/** @param {'upgrade' | 'sell'} trade */
function tradeSelected(trade) {
  const tower = towerAt(game.run, field.cursor.selected);
  if (tower) attempt(game[trade](tower.towerId));
  focusField();
}

function moveOn() {
  attempt(game.moveOn());
  focusField();
}

/** @param {string} map */
function start(map) {
  field.cursor.selected = null;
  attempt(game.start(map));
  focusField();
}

const loadMaps = () => game.listMaps().then((maps) => offerMaps(maps, start), notifyError);

async function end() {
  const hasFallen = game.phase === 'lost';
  const { won, score, best, stage } = await game.end();
  menu = {
    title: won ? 'The castle stands!' : hasFallen ? 'The castle has fallen' : 'Run ended',
    text: `You scored ${formatNumber(score)} by wave ${stage}. Your best is ${formatNumber(best)}.`,
  };
  scores.refresh();
  loadMaps(); // the next run is on the newest pack
}

function endIfDecided() {
  const { run, wave, phase, now } = game;
  if (!run || !wave || (phase !== 'won' && phase !== 'lost')) return;
  if (now < wave.endsAt + LAST_LOOK_MS || endingTried === run.startedAt) return;
  endingTried = run.startedAt;
  attempt(end());
}

async function claimTheLiving() {
  const { wave, now } = game;
  if (!wave) return 'Start a run first.';
  // Claiming a kill that is about to happen, or is not yet paid, would be honest.
  const laterKills = wave.kills.filter(({ at }) => at > now + CLOSE_CALL_MS);
  const living = wave.leaks.at(-1) ?? laterKills.at(-1);
  const spawnId = living?.spawnId ?? wave.claimed.at(0);
  return spawnId === undefined ? 'Try again in a moment.' : umpire.call('killMonster', { spawnId });
}

/** @param {KeyboardEvent} event */
function onShortcut({ key, altKey, ctrlKey, metaKey, repeat }) {
  if (altKey || ctrlKey || metaKey || repeat) return;
  const id = SHORTCUTS[key.toLowerCase()];
  if (id) byId(id).click();
  else if (/^[1-9]$/.test(key)) shop.choose(Number(key) - 1);
}

byId('upgrade').onclick = () => tradeSelected('upgrade');
byId('sell').onclick = () => tradeSelected('sell');
byId('next').onclick = moveOn;
byId('end').onclick = () => attempt(end());
byId('game').onkeydown = onShortcut;

const cheat = cheatPanel({
  label: 'Claim a kill',
  about: 'Asks for the gold of a monster that is not dead, or was paid for already.',
  attempt: claimTheLiving,
});
byId('side').append(scores.element, cheat, messagesPanel());

onPlayer(umpire, async () => {
  menu = WELCOME;
  loadMaps();
  await game.refresh().catch(notifyError);
  if (game.run && !hasLoaded) notify('Your run went on while you were away.');
  hasLoaded = true;
});

// A request may have been given up on while the connection was down.
umpire.onState((state) => {
  if (state !== 'connected' || !hasLoaded) return;
  loadMaps();
  game.refresh().catch(notifyError);
});

everyFrame(() => {
  attempt(game.catchUp());
  endIfDecided();
  field.draw(shop.chosen());
  shop.update();
  showReadouts(game, field.cursor.selected);
  showMenu(hasLoaded && !game.run ? menu : null);
});
