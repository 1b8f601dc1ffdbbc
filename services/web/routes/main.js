// Routes: the player picks a destination, and the server finds the way around its danger zones.
import { LINKS } from '../home/links.js';
import { addWords, byId, cheatPanel, follow, messagesPanel, notify, openPage } from '../kit/kit.js';
import { City, nameOf } from './city.js';
import { exclusively, isBusy, say, showFailure, showLength, showTrip } from './controls.js';
import { showHistory } from './history.js';
import { onPick } from './input.js';
import { loadTrip, objectionTo, randomGoal, saveTrip } from './trip.js';
import { View } from './view.js';

/** @typedef {import('./trip.js').Trip} Trip */

// The zones may shut the start in, and leave nowhere to go.
const ROLLS_MAX = 5;

addWords({
  no_path: 'There is no route to that street.',
  in_danger: 'One end of that trip is in a danger zone.',
  cell_blocked: 'One end of that trip is no longer a street.',
});

const umpire = openPage(LINKS);
const canvas = byId('map', HTMLCanvasElement);
let uuid = '';
/** @type {View} */
let view;
const { act } = follow(umpire, load, { shown: () => canvas.dataset.zones ?? '' });

/** @param {{reroll?: boolean}} payload */
async function fetchCity(payload = {}) {
  const zones = await umpire.call('getDangers', payload);
  return new City(await umpire.call('getMap', { map: zones.map }), zones);
}

/** @param {Partial<Trip>} changes */
function plan(changes, city = view.city) {
  const trip = { ...view.trip, ...changes };
  view.show(city, trip);
  showTrip(city, trip);
  canvas.dataset.zones = city.zones;
  saveTrip(uuid, { trip, routed: false });
}

async function load() {
  const city = await fetchCity();
  const player = umpire.session?.uuid ?? '';
  if (player !== uuid) return exclusively(() => resume(player, city));
  // A route that was found among other zones may run through these.
  if (city.zones !== view.city.zones) plan({ start: city.start, goal: undefined }, city);
  await showHistory(umpire, restore);
}

/** @type {(player: string, city: City) => Promise<void>} */
async function resume(player, city) {
  const { trip, routed } = loadTrip(player, city);
  uuid = player;
  if (!view) {
    view = new View(canvas, city, trip);
    onPick(canvas, view, pick);
    byId('controls').inert = false;
  }
  plan({ goal: undefined, ...trip }, city);
  await showHistory(umpire, restore);
  if (routed) await search({ trace: false }).catch(showFailure);
}

/** @param {import('./city.js').Cell} goal */
function pick(goal) {
  if (isBusy()) return;
  const objection = objectionTo(view.city, view.trip, goal);
  if (objection) notify(`${nameOf(goal)} is ${objection}. Pick another street.`, 'warn');
  else plan({ goal });
}

/** @param {Required<Trip>} past The zones stay as they are today, and may now cover either end. */
function restore({ start, goal, avoidDangers, diagonal }) {
  plan({ start, goal, avoidDangers, diagonal });
  // On a phone, the history is far below the map.
  byId('game').scrollIntoView({ block: 'nearest' });
}

async function randomize() {
  for (let rolls = 0; rolls < ROLLS_MAX; rolls++) {
    const city = await fetchCity({ reroll: true });
    plan({ start: city.start, goal: randomGoal(city) }, city);
    if (view.trip.goal) return;
  }
}

/** @param {{trace: boolean}} options */
async function search({ trace }) {
  plan({});
  const found = await umpire.call('findPath', { ...view.trip, trace });
  saveTrip(uuid, { trip: view.trip, routed: true });
  await showFound(found);
  await showHistory(umpire, restore);
}

/** @param {Record<string, any>} found */
async function showFound({ trace, path, length }) {
  if (trace) {
    // A screen reader is told the outcome, and not each step.
    byId('status').ariaBusy = 'true';
    await view.playSearch(trace, ({ current, cost, estimate }, count) => {
      const sum = `g ${cost.toFixed(1)} + h ${estimate.toFixed(1)}`;
      say(`Step ${count} of ${trace.length}, at ${nameOf(current)}: ${sum}`);
    });
    byId('status').ariaBusy = 'false';
  }
  await view.playRoute(path);
  showLength(length);
  say(trace ? `Route found, in ${trace.length} steps of A*.` : 'Route found.', 'good');
}

async function enterDanger() {
  if (!view) return 'The city has not loaded yet.';
  const { start, dangers } = view.city;
  return umpire.call('findPath', { start, goal: dangers[0], avoidDangers: true, dangers: [] });
}

/** @param {() => Promise<void>} job */
const run = (job) => exclusively(() => act(() => job().catch(showFailure)));

byId('find').onclick = () => run(() => search({ trace: false }));
byId('visualize').onclick = () => run(() => search({ trace: true }));
byId('random').onclick = () => run(randomize);
byId('clear').onclick = () => plan({ start: view.city.start, goal: undefined });
for (const option of ['avoidDangers', 'diagonal']) {
  const box = byId(option, HTMLInputElement);
  box.onchange = () => plan({ [option]: box.checked });
}

const cheat = cheatPanel({
  label: 'Walk into a danger zone',
  about: 'Asks for a safe route into a zone, and claims that there are no zones.',
  attempt: enterDanger,
});
byId('side').append(cheat, messagesPanel());
