// The player's currencies and items, and the shop that sells more.
import { el, formatNumber } from './dom.js';
import { livePanel, row, rowButton, rowList, setRows } from './live_panel.js';
import { listOf } from './words.js';

/**
 * @import { Umpire, Wallet } from '../umpire/umpire.js'
 * @typedef {{id: string, name: string, maxOwned?: number}} Listed
 * @typedef {Listed & {item: string, count: number, price: Record<string, number>}} Offer
 */

const WORDS = {
  item_limit: 'You cannot hold that many.',
  offer_not_found: 'That is no longer for sale.',
  price_changed: 'The price has changed, so nothing was bought.',
  wallet_full: 'Your wallet is full.',
};

/** @type {(listed: Listed[] | undefined, id: string) => string} */
const nameIn = (listed, id) => listed?.find((each) => each.id === id)?.name ?? id;

/**
 * Call `refresh` after a handler of yours has paid or charged.
 * @param {Umpire} umpire
 * @param {{hasShop?: boolean}} [options]
 */
export function walletPanel(umpire, { hasShop = false } = {}) {
  const amounts = el('dl', { className: 'stats' });
  const offers = rowList('Shop');
  /** @type {{currencies?: Listed[], items?: Listed[], offers?: Offer[]} & Record<string, any>} */
  let shop = {};

  /** @type {(offer: Offer, wallet: Wallet) => HTMLElement} */
  function offerRow({ id, name, item, count, price }, { balances, items }) {
    const costs = Object.entries(price);
    const cost = costs.map(([key, sum]) => `${formatNumber(sum)} ${nameIn(shop.currencies, key)}`);
    const most = shop.items?.find((each) => each.id === item)?.maxOwned ?? Infinity;
    const canPay = costs.every(([key, sum]) => balances[key] >= sum);
    async function buy() {
      await umpire.call('buyItem', { offerId: id, price });
      return `Bought: ${name}`;
    }
    const control =
      items[item] + count > most
        ? el('span', { className: 'badge' }, most === 1 ? 'Owned' : 'No room')
        : rowButton('Buy', () => act(buy), canPay ? 'primary' : '');
    return row(id, name, listOf(cost), control);
  }

  /** @param {Wallet} wallet */
  function show(wallet) {
    /** @type {(held: Record<string, number>, listed?: Listed[]) => HTMLElement[]} */
    const tilesOf = (held, listed) =>
      Object.entries(held).map(([id, amount]) =>
        el('div', {}, el('dt', {}, nameIn(listed, id)), el('dd', {}, formatNumber(amount))),
      );
    const tiles = tilesOf(wallet.balances, shop.currencies);
    tiles.push(...tilesOf(wallet.items, shop.items));
    amounts.replaceChildren(...tiles);
    setRows(offers, shop.offers?.map((offer) => offerRow(offer, wallet)) ?? []);
    element.hidden = tiles.length === 0;
  }

  async function load() {
    const { balances, items } = await umpire.call('getWallet');
    try {
      if (hasShop) shop = await umpire.call('getShop');
    } finally {
      show({ balances, items });
    }
  }

  const clear = () => [amounts, offers].forEach((each) => each.replaceChildren());
  const title = hasShop ? 'Wallet and shop' : 'Wallet';
  const { element, act, reload, announce } = livePanel(
    umpire,
    { id: 'wallet', title, needs: 'getWallet', name: 'goods', words: WORDS, load, clear },
    amounts,
    offers,
  );
  // A gift is in the wallet by the time its letter comes.
  umpire.on('letter', () => reload());
  return { element, refresh: () => reload().then(announce) };
}
