import { clickIfShown } from '../support/pages.js';
import { until } from '../support/wait.js';

export const path = '/duel/';
export const handler = 'listRooms';
export const inSight = ['#room-status', '#board', '#resign'];
export const act = (page) => page.locator('.cell[data-face="."]').first().press('Enter');
export const read = (page) =>
  page.$$eval('.cell', (cells) => cells.map((cell) => cell.dataset.face).join(''));

export const start = (page) =>
  until(async () => {
    await clickIfShown(page, '#play-bot, [data-phase=ended] #new-game');
    return (await page.textContent('#room-status')) === 'Your turn';
  });
