// The home page, and the shortest example of the kit.
import {
  byId,
  cheatPanel,
  leaderboardPanel,
  messagesPanel,
  openPage,
  walletPanel,
} from '../kit/kit.js';

const umpire = openPage();
const scores = leaderboardPanel(umpire, { board: 'runner-verified', title: 'Best runners' });
const cheat = cheatPanel({
  label: 'Buy a crown for nothing',
  about: 'Asks the shop for a crown, at a price of our own.',
  attempt: () => umpire.call('buyItem', { offerId: 'crown', price: { coins: 0 } }),
});
byId('side').append(scores.element, walletPanel(umpire).element, cheat, messagesPanel());
