// The word game of docs/guide, put together from its pages as they say, and played in Chromium.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { blocks } from './support/manual.js';
import { LINK, newGame, serveGame, shell, shows } from './support/new_game.js';
import { skip } from './support/pages.js';
import { until } from './support/wait.js';

// Puts the code above the line with that text, or with an offset of 1 below it.
function insert(file, text, code, offset = 0) {
  const lines = file.split(/(?<=\n)/);
  const at = lines.findIndex((line) => line.includes(text));
  assert.ok(at >= 0, `no line has ${text}`);
  lines.splice(at + offset, 0, code);
  return lines.join('');
}

const withLastLine = (file, code) => file.replace(/.*\n$/, () => code);

function pageFiles() {
  const [reads, buttons] = blocks('guide/players', 'js');
  const [duel, move] = blocks('guide/multiplayer', 'js');
  let main = blocks('guide/page', 'js')[0] + buttons + duel + blocks('guide/records', 'js')[0];
  main = insert(insert(main, 'function refresh', reads, 1), 'function guess', move, 1);
  return { 'public/index.html': blocks('guide/page', 'html')[0], 'public/main.js': main };
}

function typeScriptFiles() {
  const [first, check] = blocks('guide/rules', 'ts');
  const [hint, score] = blocks('guide/players', 'ts');
  const [duel, duelCheck] = blocks('guide/multiplayer', 'ts');
  const [send, handlers] = blocks('guide/records', 'ts');
  let rules = withLastLine(first, blocks('guide/content', 'ts')[0]);
  rules = insert(rules, 'call.grant(', score + send);
  rules = insert(rules, "serve('daily', {", handlers + duel + hint, 1);
  return {
    'rules.ts': `import { gameHandlers } from 'umpire-worker/rooms';\n${rules}`,
    'rules.test.ts': check + duelCheck,
  };
}

function cFiles() {
  const [first, check] = blocks('guide/rules', 'c');
  const [hint, hintRow, score] = blocks('guide/players', 'c');
  const [duel, main] = blocks('guide/multiplayer', 'c');
  const [send, functions, rows] = blocks('guide/records', 'c');
  let rules = withLastLine(first, blocks('guide/content', 'c')[0]);
  rules = insert(rules, 'um_grant(', score + send);
  rules = insert(rules, 'handlers[]', hint + functions);
  rules = insert(rules, 'handlers[]', rows + hintRow, 1);
  return { 'rules.c': `#include <stdio.h>\n${rules}${duel}`, 'main.c': main, 'test.c': check };
}

const LANGUAGES = {
  ts: [typeScriptFiles, `${LINK}; npm test`],
  c: [cFiles, 'cmake -B build; cmake --build build; build/daily-test'],
};

async function guess(page, word) {
  await page.fill('#word', word);
  await page.press('#word', 'Enter');
}

for (const [language, [filesOf, build]] of Object.entries(LANGUAGES)) {
  test(`the word game in ${language} is played alone and in a duel`, { skip }, async (t) => {
    const folder = await newGame('daily', language);
    // With one answer, the test knows the word on any day.
    const words = { 'pack/custom/words.json': '{"answers": ["crane"]}' };
    for (const [path, text] of Object.entries({ ...words, ...pageFiles(), ...filesOf() })) {
      writeFileSync(join(folder, path), text);
    }
    await shell(folder, build).catch((error) => assert.fail(error.stdout + error.stderr));
    const { url, ann, bob } = await serveGame(t, folder);

    await ann.goto(url);
    await shows(ann, '#status', /word: \?{5}/);
    await ann.click('#hint');
    await shows(ann, '#problem', /hint/);
    await guess(ann, 'React');
    await shows(ann, '#rows', /^react {2}~~=~\.$/);
    await guess(ann, 'crane');
    await shows(ann, '#rows', /=====/);
    // The bonus and the rank follow the reply, and this page reads them only as it loads.
    await until(async () => {
      await ann.reload();
      await shows(ann, '#status', /word/);
      return /Coins: 60[^]*1\. .*: 2/.test(await ann.textContent('aside'));
    });
    await ann.click('#buy');
    await shows(ann, '#wallet', /Coins: 50 · Hints: 1/);

    await ann.click('#invite');
    await shows(ann, '#status', /Send this address/);
    await bob.goto(ann.url());
    await shows(ann, '#status', /Your turn/);
    await guess(ann, 'light');
    await shows(bob, '#status', /Your turn/);
    await guess(bob, 'crane');
    await shows(bob, '#status', /You won/);
    await shows(ann, '#rows', /light {2}\.{5}\ncrane {2}=====/);
  });
}
