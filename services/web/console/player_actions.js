// What an operator can do to a player.
import { el } from '../kit/dom.js';
import { box, checkbox, choice, field } from './parts.js';

/** @typedef {import('./action.js').Action} Action @typedef {import('./api.js').Reply} Reply */

/** A guest with no name is called what the leaderboards call them. @param {Reply} player */
export const nameOf = ({ name, userId, uuid }) => name ?? userId ?? `Guest-${uuid.slice(0, 6)}`;

/** The pack's ids and those that the player holds; or any, if the pack declares none. */
function grantFields(/** @type {Reply} */ { declared, wallet }) {
  function idField(/** @type {string[]} */ ids, /** @type {Reply} */ held) {
    if (ids.length === 0) return field('Its id', 'id', { required: true, autocapitalize: 'off' });
    const choices = [...new Set([...ids, ...Object.keys(held)])].map((id) => [id]);
    return choice('Which', { name: 'id' }, choices);
  }
  const currency = idField(declared.currencies, wallet.balances);
  const item = idField(declared.items, wallet.items);
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) =>
    (target.value === 'item' ? currency.replaceWith(item) : item.replaceWith(currency));
  const kinds = [['currency', 'Currency'], ['item', 'Item']];
  return box('stack', choice('Kind', { name: 'kind', onchange }, kinds), currency);
}

/** @type {(player: Reply) => Action} */
export const grant = (player) => ({
  name: 'grant',
  verb: 'Grant',
  title: `Grant to ${nameOf(player)}`,
  about: 'It goes into their wallet and its ledger. A negative amount takes away.',
  done: 'Granted',
  fields: [grantFields(player), field('Amount', 'amount', { type: 'number', required: true })],
  body: (form) => ({
    uuid: player.uuid,
    [String(form.get('kind'))]: String(form.get('id')).trim(),
    amount: Number(form.get('amount')),
  }),
});

/** @type {(player: Reply, entry: Reply, lines: Node) => Action} */
export const refund = (player, { entry }, lines) => ({
  name: 'refund',
  verb: 'Refund',
  title: `Refund ${nameOf(player)}`,
  about: 'These changes to the wallet are reversed. An entry can be refunded only once.',
  done: 'Refunded',
  fields: [lines, checkbox('Let them keep what they got', 'keepGoods')],
  body: (form) => ({ uuid: player.uuid, entry, keepGoods: form.has('keepGoods') }),
});

/** @type {(player: Reply) => Action} */
export const ban = (player) => ({
  name: 'ban',
  verb: 'Ban',
  title: `Ban ${nameOf(player)}`,
  about: 'They can no longer play or sign in. Their scores are hidden; their progress stays.',
  done: 'Banned',
  isHarsh: true,
  body: () => ({ uuid: player.uuid }),
});

/** @type {(player: Reply) => Action} */
export const unban = (player) => ({
  name: 'unban',
  verb: 'Lift the ban',
  title: `Let ${nameOf(player)} back in`,
  about: 'They can play and sign in again, and their scores come back.',
  done: 'The ban is lifted',
  body: () => ({ uuid: player.uuid }),
});

/** @type {(player: Reply) => Action} */
export const resetCode = (player) => ({
  name: 'resetCode',
  verb: 'Reset code',
  title: `A reset code for ${nameOf(player)}`,
  about: 'Whoever has it can take over the account, so be sure who is asking.',
  done: 'The code is issued',
  body: () => ({ uuid: player.uuid }),
  onDone: ({ resetCode: code, hasPassword }) => [
    el('code', { id: 'reset-code' }, code),
    el('p', { className: 'muted' }, 'It works once, within a day, and is not shown again. ',
      hasPassword ? `They also need their user id, ${player.userId}.`
        : `They have no password, so they also need a new user id and their uuid, ${player.uuid}.`),
  ],
});

/** @type {(player: Reply) => Action} */
export const exportData = (player) => ({
  name: 'export',
  verb: 'Export',
  title: `Export the data of ${nameOf(player)}`,
  about: "One JSON file has all that is stored about them, operators' notes included.",
  done: 'Exported',
  body: () => ({ uuid: player.uuid }),
  onDone(result) {
    const href = URL.createObjectURL(new Blob([JSON.stringify(result.export, null, 2)]));
    el('a', { href, download: `${player.uuid}.json` }).click();
    URL.revokeObjectURL(href);
  },
});

/** @type {(player: Reply) => Action} */
export const erase = (player) => ({
  name: 'erase',
  verb: 'Erase',
  title: `Erase ${nameOf(player)}`,
  about: 'Their progress, wallet, account, name and scores go. Your note stays in the log.',
  done: 'They will be gone in a few seconds',
  isHarsh: true,
  fields: [checkbox('I know that this cannot be undone', 'sure', true)],
  body: () => ({ uuid: player.uuid }),
  onDone: () => location.replace('#players'),
});

/** @type {(player: Reply) => Action} */
export const resetName = (player) => ({
  name: 'resetName',
  verb: 'Reset name',
  title: `Reset the name ${nameOf(player)}`,
  about: 'They get a name made from their uuid, and may then choose another.',
  done: 'The name is reset',
  body: () => ({ uuid: player.uuid }),
});

/** @type {(player: Reply, row: Reply) => Action} */
export function removeScore(player, { board, table }) {
  const isDated = /\/(daily|weekly)\//.test(table);
  const where = isDated ? 'this period alone' : 'every period of that board';
  return {
    name: 'removeScore',
    verb: 'Remove',
    title: `Remove ${nameOf(player)} from ${isDated ? table : board}`,
    about: `Their score goes from ${where}. This cannot be undone.`,
    done: 'The score is removed',
    isHarsh: true,
    body: () => ({ uuid: player.uuid, board, ...(isDated && { table }) }),
  };
}
