export const path = '/';
export const handler = 'getLeaderboard';
export const isWatchOnly = true;
export const inSight = ['#account-button', 'h1'];
export const start = (page) => page.waitForSelector('#leaderboard li');
/** It changes only when the page reads the board again. */
export const read = (page) => page.textContent('.messages:has([data-name=getLeaderboard])');
