// The race: one request, whose reply holds every round. The server keeps no race, so it is this
// tab that remembers one over a reload.
import { LINKS } from '../home/links.js';
import { byId, cheatPanel, messagesPanel, openPage, wordsOfError } from '../kit/kit.js';
import { tabStorage } from '../kit/storage.js';
import { Playback } from './playback.js';

const STORAGE_KEY = 'umpire.race';
const WORDS = { invalid_payload: 'Give some names, and whole numbers of rounds and fuel.' };

const umpire = openPage(LINKS);
const form = byId('entry', HTMLFormElement);
const inputs = [...form.querySelectorAll('input')];
/** @type {Record<string, string | number>} The payload of the race on the track. */
let entry = {};
let isAsking = false;
const playback = new Playback((race, round) => {
  tabStorage.setItem(STORAGE_KEY, JSON.stringify({ entry, race, round }));
});

/** An empty field is left out, so that the server's default holds. */
function readForm() {
  const filled = inputs.filter(({ value }) => value !== '');
  return Object.fromEntries(
    filled.map(({ name, type, value }) => [name, type === 'number' ? Number(value) : value]),
  );
}

async function startRace() {
  if (isAsking) return;
  isAsking = true;
  const payload = readForm();
  byId('problem').textContent = '';
  try {
    const { names, rounds, winners } = await umpire.call('race', payload);
    entry = payload;
    playback.start({ names, rounds, winners }, 0);
    byId('playback').scrollIntoView({ block: 'nearest' });
  } catch (error) {
    byId('problem').textContent = wordsOfError(error, WORDS);
  } finally {
    isAsking = false;
  }
}

/** @param {Record<string, any>} saved */
function resume(saved) {
  entry = saved.entry;
  for (const input of inputs) input.value = String(entry[input.name] ?? '');
  playback.start(saved.race, saved.round);
}

const cheat = cheatPanel({
  label: 'Enter a car twice',
  about: 'Puts Ada in two lanes, to double her chances.',
  attempt: () => umpire.call('race', { names: 'Ada, Linus, Ada', rounds: 12 }),
});

byId('side').append(cheat, messagesPanel());
form.addEventListener('submit', (event) => {
  event.preventDefault();
  startRace();
});
const stored = tabStorage.getItem(STORAGE_KEY);
if (stored) resume(JSON.parse(stored));
else playback.preview(inputs[0].defaultValue.split(', '));
