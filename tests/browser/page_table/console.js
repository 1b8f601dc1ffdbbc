import { UMPIRE, run } from '../support/cluster.js';
import { untilConnected } from '../support/pages.js';

export const path = '/console/';
export const isWatchOnly = true;
export const views =
  'cluster players boards charts rooms mail promotions prizes messages content maintenance log'
    .split(' ');
export const inSight = ['#tabs', '#connection'];
export const read = (page) => page.textContent('#view');

export async function start(page, { cluster, view }) {
  if (await page.isHidden('#desk')) {
    await page.fill('#key', (await run(UMPIRE, 'console-key', '--redis', cluster.redisUrl)).trim());
    await page.click('#unlock');
  }
  await untilConnected(page);
  if (!view) return;
  await page.evaluate((hash) => (globalThis.location.hash = hash), view);
  await page.waitForSelector(`[href="#${view}"][aria-current=page]`);
  await page.waitForLoadState('networkidle');
}
