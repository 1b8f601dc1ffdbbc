// A game that `umpire new` makes in a temporary folder, and two players' pages for it.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { Cluster, env, SOURCE_DIR, UMPIRE } from './cluster.js';
import { launch } from './pages.js';
import { until } from './wait.js';

// The links stand in for npm install, which needs the network.
export const LINK = `ln -s "$1/tests/browser/node_modules" ..; mkdir node_modules
  ln -s ../vendor/umpire-worker node_modules`;

export const shows = (page, id, pattern) =>
  until(async () => pattern.test(await page.textContent(id)));

/** Runs a script in that folder, with `umpire` on its PATH and the source folder as $1. */
export function shell(cwd, script) {
  const PATH = `${dirname(UMPIRE)}:${env.PATH}`;
  const options = { cwd, env: { ...env, PATH, NODE_TEST_CONTEXT: undefined } };
  return promisify(execFile)('sh', ['-ec', script, 'sh', SOURCE_DIR], options);
}

/** Resolves with the game's folder. */
export async function newGame(name, language) {
  const parent = mkdtempSync(join(tmpdir(), 'umpire-new-'));
  await shell(parent, `umpire new ${name} --lang ${language}`);
  return join(parent, name);
}

/** Makes a game in JavaScript, with any example copied over it. Gives `umpire up`'s options. */
export function makeGame(parent, example) {
  execFileSync(UMPIRE, ['new', 'seek', '--lang', 'js'], { cwd: parent, env, stdio: 'ignore' });
  const game = join(parent, 'seek');
  if (example) cpSync(join(SOURCE_DIR, 'deploy/examples', example), game, { recursive: true });
  mkdirSync(join(game, 'node_modules'));
  symlinkSync('../vendor/umpire-worker', join(game, 'node_modules/umpire-worker'));
  return ['--game', game];
}

/** Serves a `newGame` until the test ends, and then removes it. Both pages are still blank. */
export async function serveGame(t, folder) {
  const cluster = new Cluster();
  await cluster.start(['--game', folder], null);
  const browser = await launch();
  t.after(async () => {
    await browser.close();
    await cluster.stop();
    rmSync(dirname(folder), { recursive: true });
  });
  return { url: cluster.url, ann: await browser.newPage(), bob: await browser.newPage() };
}
