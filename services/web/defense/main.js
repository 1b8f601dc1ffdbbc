// Tower defence. game.js talks to the server, field.js draws, and this file joins them to the page.
import { LINKS } from '../home/links.js';
import {
  addWords,
  byId,
  cheatPanel,
  everyFrame,
  follow,
  leaderboardPanel,
  messagesPanel,
  notify,
  notifyError,
  openPage,
  segmented,
  walletPanel,
} from '../kit/kit.js';
import { mountField, towerAt } from './field.js';
import { Game } from './game.js';
import { offerMaps, showMenu } from './menu.js';
import { showControls, showReadouts, statusOf } from './readouts.js';
import { Replay } from './replay.js';
import { mountShop } from './shop.js';
import { REFUSALS, menuOf } from './words.js';

const CLOSE_CALL_MS = 1000;
const GIVE_UP = { title: 'End this run?', text: 'It is ranked as it stands.', yes: 'End run' };
const SPEEDS = { 1: '1×', 2: '2×', 4: '4×' };
// These refusals hold until the towers or the wave change.
const BAD_PLACES = ['path_blocked', 'cell_on_route', 'too_many_towers', 'too_many_trades'];
/** @type {Record<string, string | undefined>} */
const SHORTCUTS = { u: 'upgrade', s: 'sell', n: 'next' };

addWords(REFUSALS);

const umpire = openPage(LINKS);
const wallet = walletPanel(umpire);
const game = new Game(umpire, wallet.refresh);
const shop = mountShop(game, deselectTower);
const field = mountField(game, build);
const scores = leaderboardPanel(umpire, { board: 'defense', onWatch: watch });
const { act, reload, announce } = follow(umpire, load, { shown: () => game.picture });
/** @type {Replay | null} */
let replay = null;
let replaySpeed = 1;
/** @type {string | undefined} */
let player;
let hasMaps = false;

async function load() {
  // A guest who registers keeps their uuid, and their run.
  const isNewPlayer = player !== umpire.session?.uuid;
  player = umpire.session?.uuid;
  if (isNewPlayer) game.forget();
  const hadRun = Boolean(game.run);
  await game.load().catch((error) => {
    // Only a new run can take the place of one whose pack is gone.
    if (error.code !== 'content_missing') throw error;
    game.forget();
  });
  if (isNewPlayer && !game.isAtRest) notify('Your run went on while you were away.');
  if (!game.isAtRest) replay = null;
  if (game.run) return;
  if (game.result && (hadRun || isNewPlayer)) scores.refresh();
  await loadMaps();
}

/** The next run is on the newest pack. */
async function loadMaps() {
  offerMaps(await game.listMaps(), start);
  hasMaps = true;
}

// For buttons that are about to be hidden or disabled, which would leave the keys with no target.
const focusField = () => field.canvas.focus({ preventScroll: true });

/** @param {string} map */
function start(map) {
  if (game.run) return; // the menu goes with the next frame
  field.cursor.selected = field.cursor.hovered = null;
  act(() => game.start(map));
  focusField();
}

/** @param {import('./types.js').Point} cell */
function build(cell) {
  const towerType = shop.chosen();
  if (!towerType || replay || towerAt(game.run, cell)) return;
  const place = () =>
    game.build(towerType, cell).catch((error) => {
      if (BAD_PLACES.includes(error.code)) field.markRefused(cell, towerType);
      throw error;
    });
  // The first click of two may have built there by the second's turn.
  act(() => towerAt(game.run, cell) || place(), { rapid: true });
}

/** The line that describes a selected tower is all that describes a card on a phone. */
function deselectTower() {
  if (towerAt(game.run, field.cursor.selected)) field.cursor.selected = null;
}

/** @param {'upgrade' | 'sell'} trade */
function tradeSelected(trade) {
  const tower = towerAt(game.run, field.cursor.selected);
  if (tower) act(() => game[trade](tower.towerId));
  focusField();
}

function moveOn() {
  act(() => game.moveOn());
  focusField();
}

async function end() {
  if (!(await act(() => game.end(), { question: GIVE_UP }))) return;
  scores.refresh();
  reload();
}

/** @type {(row: {uuid: string, name: string}, where: {board: string, period: string}) => void} */
function watch(row, where) {
  if (!game.isAtRest) return notify('Your own castle needs you. Watch between waves.', 'warn');
  act(async () => {
    replay = await Replay.open(umpire, row, where);
    byId('game').scrollIntoView({ block: 'nearest' });
  });
}

/** @param {Replay} watched */
async function advance(watched) {
  try {
    if (await watched.update(replaySpeed)) return;
    notify(REFUSALS.replay_not_found, 'warn');
  } catch (error) {
    notifyError(error);
  }
  if (replay === watched) replay = null;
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
  if (altKey || ctrlKey || metaKey || repeat || replay || !game.run) return;
  const id = SHORTCUTS[key.toLowerCase()];
  if (id) byId(id).click();
  else if (/^[1-9]$/.test(key)) shop.choose(Number(key) - 1);
}

function status() {
  if (replay) return `${replay.isOver ? 'End of the replay' : 'Replay'} · ${replay.name}`;
  const isCutOff = umpire.state === 'reconnecting' && game.phase === 'fighting';
  return isCutOff ? 'You are offline, and the battle goes on.' : statusOf(game);
}

/** The reading may rank the run, of which the other tabs must hear. */
async function catchUp() {
  await reload();
  if (!game.run) announce();
}

byId('upgrade').onclick = () => tradeSelected('upgrade');
byId('sell').onclick = () => tradeSelected('sell');
byId('next').onclick = moveOn;
byId('end').onclick = end;
byId('stop').onclick = () => (replay = null);
byId('game').onkeydown = onShortcut;
byId('speed').append(segmented('Speed', SPEEDS, '1', (speed) => (replaySpeed = Number(speed))));

const cheat = cheatPanel({
  label: 'Claim a kill',
  about: 'Asks for the gold of a monster that is not dead, or was paid for already.',
  attempt: claimTheLiving,
});
byId('side').append(scores.element, wallet.element, cheat, messagesPanel());

everyFrame(() => {
  if (game.takeNews()) catchUp();
  if (replay) advance(replay);
  const view = replay ?? game;
  field.draw(view, shop.chosen());
  shop.update();
  showReadouts(view, status());
  showControls(game, field.cursor.selected, shop.chosen());
  showMenu(!view.run && (hasMaps || game.result) ? menuOf(game.result) : null);
});
