import { clickIfShown } from '../support/pages.js';
import { until } from '../support/wait.js';

export { makeGame } from '../support/new_game.js';
export const path = '/';
export const handler = 'getRound';
export const inSight = ['#status', '#board'];
// A guess disables other tiles, so one stands for all.
export const controls = 'aside button, #board :disabled + button:enabled';
export const act = (page) => page.locator('#board button:enabled').first().press('Enter');

/** Only the tab that finds the number says so. To the others, a new round has begun. */
export async function read(page) {
  const shown = await page.locator('#status, #wallet').allTextContents();
  return shown.join().replace(/Found it! Guesses: \d+/, 'Which number is hidden? Guesses: 0');
}

/** A round alone, outside any duel. */
export const start = (page) =>
  until(async () => {
    await clickIfShown(page, '#leave, #again');
    const shown = await page.locator('#status, #wallet').allTextContents();
    return /^Which number.*Coins/.test(shown.join());
  });
