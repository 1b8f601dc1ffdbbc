// The page of the game that `umpire new` makes, in Chromium, on the rules of each language.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LINK, newGame, serveGame, shell, shows } from './support/new_game.js';
import { skip } from './support/pages.js';
import { until } from './support/wait.js';

const SETUPS = { ts: LINK, js: LINK, c: 'cmake -B build; cmake --build build' };

const statusOf = (page) => page.textContent('#status');

async function guessTheMiddle(page) {
  const open = await page.locator('#board button:enabled').allTextContents();
  await page.dblclick(`#board button:text-is("${open[open.length >> 1]}")`);
}

async function playAlone(page) {
  await shows(page, '#status', /Guesses: 0/);
  for (let guesses = 1; !/Found it/.test(await statusOf(page)); guesses++) {
    await guessTheMiddle(page);
    await shows(page, '#status', new RegExp(`Guesses: ${guesses}`));
  }
  await shows(page, '#wallet', /Coins: 10/);
  await shows(page, '#ranks', /: [1-6]$/);
  await page.click('#buy');
  await shows(page, '#wallet', /Coins: 0 · Hints: 1/);
  await page.click('#again');
  await shows(page, '#status', /Guesses: 0/);
  await page.click('#hint');
  await shows(page, '#wallet', /Hints: 0/);
  assert.ok((await page.locator('#board button:enabled').count()) <= 30);
  await page.click('#buy');
  await shows(page, '#problem', /coins/);

  // As another tab would, it guesses a number that the hint has ruled out.
  await page.evaluate(async () => {
    const { umpire } = await import('/client.js');
    const { low } = await umpire.call('getRound');
    await umpire.call('guess', { number: low === 1 ? 60 : 1 });
    globalThis.document.dispatchEvent(new Event('visibilitychange'));
  });
  await shows(page, '#status', /Guesses: 1/);
}

async function duel(pages) {
  for (let turn = 0; ; turn++) {
    const page = pages[turn % 2];
    await shows(page, '#status', /Your turn|is over/);
    if (/is over/.test(await statusOf(page))) return pages[1 - (turn % 2)];
    await guessTheMiddle(page);
    await shows(page, '#status', /Their turn|You won/);
  }
}

for (const [language, setup] of Object.entries(SETUPS)) {
  const name = `the game in ${language} is played alone, with a friend and with a bot`;
  test(name, { skip }, async (t) => {
    const folder = await newGame('seek', language);
    await shell(folder, setup);
    const { url, ann, bob } = await serveGame(t, folder);
    const errors = [];
    for (const page of [ann, bob]) page.on('pageerror', (error) => errors.push(error));

    await ann.goto(url);
    await playAlone(ann);

    await ann.click('#invite');
    await shows(ann, '#status', /to a friend/);
    await bob.goto(ann.url());
    await ann.reload();
    await shows(await duel([ann, bob]), '#status', /You won/);
    await ann.click('#leave');
    await ann.click('#bot');
    await shows(ann, '#status', /Your turn/);
    await shows(ann, '#clock', /^\d+ s$/);
    await ann.click('#board button:text-is("1")');
    await until(async () => (await ann.locator('#board button:enabled').count()) < 60);
    await shows(ann, '#status', /Your turn|is over|You won/);
    assert.deepEqual(errors, []);
  });
}
