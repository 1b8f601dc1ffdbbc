// The home page, and the shortest example of the kit.
import {
  byId,
  cheatPanel,
  crispCanvas,
  leaderboardPanel,
  messagesPanel,
  openPage,
  walletPanel,
} from '../kit/kit.js';
import { ART, ART_SIZE } from './art.js';
import { LINKS } from './links.js';
import { Pen } from './pen.js';

const umpire = openPage(LINKS);
const scores = leaderboardPanel(umpire, { board: 'defense', title: 'Best at tower defence' });
const cheat = cheatPanel({
  label: 'Buy a crown for one coin',
  about: 'Asks the shop for a price of our own.',
  attempt: () => umpire.call('buyItem', { offerId: 'crown', price: { coins: 1 } }),
});
byId('side').append(scores.element, walletPanel(umpire).element, cheat, messagesPanel());

for (const [name, drawArt] of Object.entries(ART)) {
  const draw = () => drawArt(new Pen(context));
  const { context } = crispCanvas(byId(`${name}-art`, HTMLCanvasElement), { ...ART_SIZE, draw });
}
