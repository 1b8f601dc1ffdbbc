// The home page: a card for each game that the cluster runs, and the kit's panels.
import { hasGame } from '../kit/cluster.js';
import {
  byId,
  cheatPanel,
  crispCanvas,
  friendsPanel,
  inboxPanel,
  leaderboardPanel,
  messagesPanel,
  openPage,
  walletPanel,
} from '../kit/kit.js';
import { ART, ART_SIZE } from './art.js';
import { GAME_LINKS, LINKS } from './links.js';
import { Pen } from './pen.js';

const umpire = openPage(LINKS);
const side = byId('side');
if (hasGame('defense')) {
  const scores = leaderboardPanel(umpire, { board: 'defense', title: 'Best at tower defence' });
  side.append(scores.element);
}
side.append(walletPanel(umpire, { hasShop: true }).element);
if (GAME_LINKS.length > 0) {
  const cheat = cheatPanel({
    label: 'Buy a crown for one coin',
    about: 'Asks the shop for a price of our own.',
    attempt: () => umpire.call('buyItem', { offerId: 'crown', price: { coins: 1 } }),
  });
  side.append(cheat);
}
side.append(messagesPanel());
const inbox = inboxPanel(umpire, { pages: hasGame('minesweeper') ? { duel: './duel/' } : {} });
inbox.element.append(byId('about-letters'));
byId('social').append(friendsPanel(umpire).element, inbox.element);

byId(GAME_LINKS.length > 0 ? 'about-games' : 'about-own').hidden = false;
for (const card of document.querySelectorAll('a.card')) {
  card.toggleAttribute('hidden', !LINKS[/** @type {HTMLAnchorElement} */ (card).href]);
}

for (const [name, drawArt] of Object.entries(ART)) {
  const draw = () => drawArt(new Pen(context));
  const { context } = crispCanvas(byId(`${name}-art`, HTMLCanvasElement), { ...ART_SIZE, draw });
}
