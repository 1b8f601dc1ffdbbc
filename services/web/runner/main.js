// The runner in verified mode. game.js runs it, and this file joins it to the page.
import { TICK_MS } from '../umpire/course.js';
import { LINKS } from '../home/links.js';
import {
  addWords,
  byId,
  cheatPanel,
  everyFrame,
  leaderboardPanel,
  messagesPanel,
  onPause,
  openPage,
  segmented,
  walletPanel,
} from '../kit/kit.js';
import { Game } from './game.js';
import { listenForInput } from './input.js';

const SKIPPED_TICKS = (10 * 60 * 1000) / TICK_MS;

const ELSEWHERE = 'That run went on, or was ended, somewhere else.';

addWords({
  no_run: ELSEWHERE,
  replay_not_found: 'That run can no longer be watched.',
  run_mismatch: ELSEWHERE,
  tick_mismatch: ELSEWHERE,
  wrong_mode: ELSEWHERE,
});

const umpire = openPage(LINKS);
const wallet = walletPanel(umpire);
const scores = leaderboardPanel(umpire, {
  board: 'runner-verified',
  onWatch: (row, where) => game.watch(row, where),
});
const game = new Game(umpire, { onRanked: scores.refresh, onReward: wallet.refresh });

/** @returns {Promise<unknown>} */
async function skipAhead(tries = 5) {
  if (!game.isRunning()) await game.play();
  const { run } = await umpire.call('getState', { game: 'runner' });
  if (run?.mode !== 'verified') return 'Start a run first.';
  const piece = { seed: run.seed, from: run.tick, to: run.tick + SKIPPED_TICKS, jumps: [] };
  // An honest piece may get in first. That refusal is not the one to show.
  return umpire.call('sendJumps', piece).catch((error) => {
    if (error.code !== 'tick_mismatch' || tries === 1) throw error;
    return skipAhead(tries - 1);
  });
}

const cheat = cheatPanel({
  label: 'Skip ten minutes ahead',
  about: 'Tells the server that you have just run for ten more minutes.',
  attempt: skipAhead,
});
byId('side').append(scores.element, cheat, messagesPanel());
byId('game').append(wallet.element);

const speeds = { 1: '1×', 2: '2×', 4: '4×' };
byId('speed').append(segmented('Speed', speeds, '1', (speed) => (game.watchSpeed = Number(speed))));
byId('stop').onclick = () => game.stop();
listenForInput(game);
everyFrame(() => game.frame());
umpire.on('newVerifiedHighScore', scores.refresh);
onPause(umpire, (cause) => game.hold(cause));
