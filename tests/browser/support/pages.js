// The built-in pages in real Chromium. A test fails if a page that it visited logged an error,
// threw, opened an alert or broke its Content-Security-Policy.
//
//   describe('race', () => {
//     const cluster = useCluster();
//     const visit = useBrowser();
//     it('runs', { skip }, async (t) => {
//       const page = await visit(t, `${cluster.url}/race/`, PHONE);
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { after } from 'node:test';
import { chromium } from 'playwright-core';
import { until } from './wait.js';

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find((path) => existsSync(path));

export const skip = !executablePath && 'needs chromium on PATH';
const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
export const LAPTOP = { viewport: { width: 1280, height: 680 } };
export const HOSTILE_NAME = '<img src=x onerror=alert(1)>';

const args = ['--disable-gpu', '--disable-quic'];

export const launch = () => chromium.launch({ executablePath, args });

/** A profile whose user has chosen to block third-party cookies. */
export function launchBlockingCookies() {
  const folder = mkdtempSync(join(tmpdir(), 'umpire-profile-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  mkdirSync(join(folder, 'Default'));
  writeFileSync(join(folder, 'Default/Preferences'), '{"profile": {"cookie_controls_mode": 1}}');
  return chromium.launchPersistentContext(folder, {
    executablePath,
    args: [...args, '--host-resolver-rules=MAP * 127.0.0.1'],
  });
}

/** Chromium logs a breach of the policy as an error. */
function collectErrors(page, expected) {
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.stack));
  page.on('console', (message) => {
    if (message.type() !== 'error' || expected?.test(message.text())) return;
    errors.push(`${message.text()} (${message.location().url})`);
  });
  page.on('dialog', (dialog) => {
    errors.push(`a dialog opened: ${dialog.message()}`);
    return dialog.dismiss();
  });
  return errors;
}

/**
 * A browser for the enclosing `describe`. Each visit is a new player, in a Playwright page. Its
 * options are Playwright's, and `expectedErrors`, a pattern for errors that the test provokes.
 */
export function useBrowser() {
  let browser;
  after(async () => (await browser)?.close());
  return async function visit(t, url, { expectedErrors, ...options } = {}) {
    const context = await (await (browser ??= launch())).newContext({ ...DESKTOP, ...options });
    const tabs = [];
    context.on('page', (tab) => tabs.push(collectErrors(tab, expectedErrors)));
    const page = await context.newPage();
    t.after(async () => {
      const seen = tabs.flat();
      // A test that has failed already would not report the assertion, which may hold the cause.
      for (const error of seen) t.diagnostic(`Error in the page: ${error}`);
      await context.close();
      assert.deepEqual(seen, []);
    });
    await page.goto(url);
    return page;
  };
}

/** The same address and player, in another tab. */
export async function openTab(page) {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  return tab;
}

/** Waits for the text of the selector's first element to be, or match, `expected`. */
export async function untilText(page, selector, expected) {
  let text;
  const matches = () => (expected instanceof RegExp ? expected.test(text) : text === expected);
  await until(async () => {
    [text] = await page.locator(selector).allTextContents();
    return text !== undefined && matches();
  }).catch(() => assert.fail(`${selector} says '${text}', not ${expected}`));
  return text;
}

/** Waits for the whole height of the selector's element to be in the window. */
export async function untilInSight(page, selector) {
  await until(async () => {
    const { y, height } = await page.locator(selector).boundingBox();
    return y > -1 && y + height < page.viewportSize().height + 1;
  }).catch(() => assert.fail(`${selector} is out of sight`));
}

/** Clicks the first that shows, if any. It looks and clicks at once, since a page may move on. */
export const clickIfShown = (page, selector) =>
  page.$$eval(selector, (all) => all.find((each) => each.checkVisibility())?.click());

export const untilConnected = (page) => page.waitForSelector('#connection[data-state=connected]');

/**
 * Kills the service's one worker while it holds the `handler` request that `act` causes. Its
 * successor must answer, with no notice to the player and on the same connection.
 */
export async function killWorkerDuring(page, cluster, { service, handler }, act) {
  const { id, pid } = (await cluster.status()).services.find(({ name }) => name === service)
    .workers[0];
  const rows = `#messages [data-name=${handler}]`;
  let reconnects = 0;
  page.on('websocket', () => reconnects++);
  process.kill(pid, 'SIGSTOP');
  try {
    await act();
    await page.waitForSelector(`${rows}:not(.good)`, { state: 'attached' });
  } finally {
    process.kill(pid, 'SIGKILL');
  }
  await untilText(page, `${rows}.good .worker`, new RegExp(`^${service} #(?!${id}$)`));
  assert.deepEqual(await page.locator('.notice.bad').allTextContents(), []);
  assert.equal(reconnects, 0);
}

/** Resolves with the code of the refusal. */
export async function pressCheat(page) {
  await page.click('#cheat-button');
  await untilText(page, '#cheat-result', /^Refused/);
  return page.textContent('#cheat-result code');
}

/** In the open account dialog, fills in the form whose button has that value, and presses Enter. */
export async function sendAccountForm(page, button, fields = {}) {
  const form = `#account form:has(button[value=${button}])`;
  const section = page.locator('#account details', { has: page.locator(`[value=${button}]`) });
  const isOpen = (await section.getAttribute('open')) !== null;
  if (!isOpen) await section.locator('summary').press('Enter');
  for (const [name, value] of Object.entries(fields)) {
    await page.fill(`${form} [name=${name}]`, value);
  }
  await page.press(`${form} :is(input, button)`, 'Enter');
}

/** Opens the account dialog, and sends a form such as `register`, `login`, `rename` or `logout`. */
export async function useAccount(page, button, fields = {}) {
  await page.click('#account-button');
  await sendAccountForm(page, button, fields);
  await page.waitForSelector('#account', { state: 'detached' });
}

export const register = (page, userId) =>
  useAccount(page, 'register', { userId, password: 'correct horse' });
