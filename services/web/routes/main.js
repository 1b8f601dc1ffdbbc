// Routes: the player picks a destination, and the server finds the way around its danger zones.
import { LINKS } from '../home/links.js';
import { byId, cheatPanel, messagesPanel, notify, onPlayer, openPage } from '../kit/kit.js';
import { City, nameOf } from './city.js';
import { exclusively, isBusy, say, showLength, showTrip } from './controls.js';
import { showHistory } from './history.js';
import { onPick } from './input.js';
import { loadTrip, objectionTo, randomGoal, saveTrip } from './trip.js';
import { View } from './view.js';

/** @typedef {import('./trip.js').Trip} Trip */

const umpire = openPage(LINKS);
const canvas = byId('map', HTMLCanvasElement);
let uuid = '';
/** @type {View} */
let view;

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
  saveTrip(uuid, { trip, routed: false });
}

/** @param {string} playerUuid */
async function resume(playerUuid) {
  const city = await fetchCity();
  const { trip, routed } = loadTrip(playerUuid, city);
  uuid = playerUuid;
  if (!view) {
    view = new View(canvas, city, trip);
    onPick(canvas, view, pick);
    byId('controls').inert = false;
  }
  plan({ goal: undefined, ...trip }, city);
  await showHistory(umpire, restore);
  if (routed) await search({ trace: false });
}

/** @param {import('./city.js').Cell} goal */
function pick(goal) {
  if (isBusy()) return;
  const objection = objectionTo(view.city, view.trip, goal);
  if (objection) notify(`${nameOf(goal)} is ${objection}. Pick another street.`, 'warn');
  else plan({ goal });
}

/** @param {Required<Trip>} past The zones stay as they are today, and may now cover either end. */
function restore({ start, goal }) {
  plan({ start, goal });
}

async function randomize() {
  const city = await fetchCity({ reroll: true });
  const trip = { ...view.trip, start: city.start };
  plan({ ...trip, goal: randomGoal(city, trip) }, city);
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

byId('find').onclick = () => exclusively(() => search({ trace: false }));
byId('visualize').onclick = () => exclusively(() => search({ trace: true }));
byId('random').onclick = () => exclusively(randomize);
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
onPlayer(umpire, (player) => exclusively(() => resume(player.uuid)));
