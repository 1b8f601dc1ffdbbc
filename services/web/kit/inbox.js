// The player's letters, with the goods to claim in them, and a field for a promotion code.
import { el } from './dom.js';
import { codeForm, livePanel, row, rowButton, rowList, setRows } from './live_panel.js';
import { notify } from './notices.js';
import { wordsOfGoods } from './words.js';

/** @typedef {Record<string, any>} Letter */

// A mail to all comes with no push.
const POLL_MS = 60_000;
const NO_CODE = 'There is no such code.';
const WORDS = {
  code_already_used: 'You have used that code already.',
  code_ended: 'That code has ended.',
  code_not_found: NO_CODE,
  code_used_up: 'That code is used up.',
  invalid_payload: NO_CODE,
  not_claimed: 'Claim what is in that letter first.',
  nothing_to_claim: 'You have claimed that already.',
  sign_in_required: 'That code is for players with an account. Register first.',
  wallet_full: 'Your wallet has no room for that.',
};

/** @type {(letter: Letter, sender: string) => string} */
function textOf({ kind, text, data }, sender) {
  if (kind === 'invitation') return `${sender} invites you to play.`;
  if (kind === 'gift') return `${sender} gave you ${wordsOfGoods(data)}.`;
  if (kind === 'codeRefused') return `The code ${data.code} ran out before your turn.`;
  if (kind === 'code') return text ?? `For the code ${data.code}`;
  if (kind === 'prize') return `Rank ${data.rank} on the ${data.period} board. ${text ?? ''}`;
  return text ?? 'A present for you';
}

/** @param {number} ms */
const timeOf = (ms) =>
  new Date(ms).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'short' });

/**
 * @param {import('../umpire/umpire.js').Umpire} umpire
 * @param {{pages?: Record<string, string>}} [options] Where each game's invitations lead.
 */
export function inboxPanel(umpire, { pages = {} } = {}) {
  const list = rowList('Letters');
  const form = codeForm('A promotion code', 'Use', (code) => act(() => redeem(code)));

  /** @param {string} code */
  async function redeem(code) {
    await umpire.call('redeemCode', { code });
    form.reset();
    return '';
  }

  /** @type {(letter: Letter, friends: {uuid: string, name: string}[]) => HTMLElement} */
  function letterRow(letter, friends) {
    const { id, kind, from, goods, claimed, data, sentAt, endsAt } = letter;
    const sender = friends.find(({ uuid }) => uuid === from)?.name ?? 'A player';
    const text = textOf(letter, sender);
    const held = goods && wordsOfGoods(goods);
    if (goods && !claimed) {
      const claim = () => umpire.call('claimLetter', { id }).then(() => `You got ${held}.`);
      const detail = endsAt ? `${held}, until ${timeOf(endsAt)}` : held;
      return row(id, text, detail, rowButton('Claim', () => act(claim), 'primary'));
    }
    const page = kind === 'invitation' ? pages[data.roomId.split('.')[0]] : undefined;
    const open =
      typeof page === 'string' &&
      el('a', { className: 'button small primary', href: `${page}#${data.roomId}` }, 'Open');
    const remove = () => umpire.call('deleteLetter', { id }).then(() => '');
    const detail = goods ? `Claimed: ${held}` : timeOf(sentAt);
    return row(id, text, detail, open, rowButton('Delete', () => act(remove)));
  }

  async function load() {
    /** @type {Letter[]} */
    const letters = (await umpire.call('getInbox')).letters;
    // The letters can do without their senders' names.
    const friends = letters.some(({ from }) => from)
      ? await umpire.call('listFriends').then((lists) => lists.friends, () => [])
      : [];
    setRows(list, letters.map((letter) => letterRow(letter, friends)), 'No letters.');
  }

  const clear = () => list.replaceChildren();
  // It has the wallet's name, so that the wallet follows a claim.
  const options = { id: 'inbox', title: 'Inbox', needs: 'getInbox', name: 'goods' };
  const { element, act, reload } = livePanel(
    umpire,
    { ...options, words: WORDS, load, clear, everyMs: POLL_MS },
    list,
    form,
  );
  umpire.on('letter', ({ kind }) => {
    notify(`There is ${kind === 'invitation' ? 'an invitation' : 'a new letter'} in your inbox.`);
    reload();
  });
  return { element };
}
