// Mail, promotion codes and prizes.
import { el, formatNumber, panel } from '../kit/dom.js';
import { actionButton } from './action.js';
import { ask } from './api.js';
import { when } from './format.js';
import { goodsFields, goodsIn, goodsText, ranksText } from './goods.js';
import { badge, box, button, checkbox, field, loaded, table } from './parts.js';
import { nameOf } from './player_actions.js';

/** @typedef {import('./action.js').Action} Action @typedef {import('./api.js').Reply} Reply */

const textField = () =>
  el('label', { className: 'field' }, 'Text', el('textarea', { name: 'text', rows: 3 }));

/** @param {FormData} form */
const letterIn = (form) => ({ text: form.get('text'), goods: goodsIn(form, 'goods') });

// --- Mail

/** @type {(player: Reply) => Action} */
export const mailPlayer = (player) => ({
  name: 'mailPlayer',
  verb: 'Mail',
  title: `Mail ${nameOf(player)}`,
  about: 'It goes to their inbox in the game, where they claim any goods.',
  done: 'Sent',
  fields: [textField(), goodsFields('goods', player.declared)],
  body: (form) => ({ uuid: player.uuid, ...letterIn(form) }),
});

/** @type {(declared: Reply) => Action} */
const mailAll = (declared) => ({
  name: 'mailAll',
  verb: 'Mail everyone',
  title: 'Mail everyone',
  about: 'Each player finds it in their inbox until it ends, and can claim its goods once.',
  done: 'Sent',
  fields: [
    textField(),
    goodsFields('goods', declared),
    field('Days until it ends', 'days', { type: 'number', value: 30, min: 1, required: true }),
    checkbox('Also players who start later. Anyone can then claim it with many new guests',
      'newPlayers'),
  ],
  body: (form) =>
    ({ ...letterIn(form), days: Number(form.get('days')), newPlayers: form.has('newPlayers') }),
});

/** @type {(mail: Reply) => Action} */
const withdrawMail = ({ id }) => ({
  name: 'withdrawMail',
  verb: 'Withdraw',
  title: `Withdraw the mail ${id}`,
  about: 'It leaves every inbox. Players keep what they have claimed.',
  done: 'Withdrawn',
  isHarsh: true,
  body: () => ({ id }),
});

export const mailView = () =>
  panel('mail', 'Mail to everyone', loaded(async (reload) => {
    const { mails, declared } = await ask('listMail');
    const rows = mails.reverse().map((/** @type {Reply} */ mail) => [
      mail.id, when(mail.sentAt), mail.text, goodsText(mail.goods),
      mail.newPlayers ? 'New players too' : 'Those who had played', when(mail.endsAt),
      actionButton(withdrawMail(mail), reload),
    ]);
    return [
      table(['Id', 'Sent', 'Text', 'Goods', 'For', 'Ends', ''], rows, 'No mail is running.'),
      box('row', actionButton(mailAll(declared), reload, '')),
    ];
  }));

// --- Promotion codes

/** @type {(declared: Reply) => Action} */
const openCode = (declared) => ({
  name: 'openCode',
  verb: 'Open a code',
  title: 'Open a promotion code',
  about: 'Each player can use it once. A code that exists gets these terms, and keeps its count.',
  done: 'The code is open',
  fields: [
    field('Code', 'code', { required: true }),
    textField(),
    goodsFields('goods', declared, true),
    field('How many players may use it', 'limit', { type: 'number', min: 1, required: true }),
    field('The end, in your time zone', 'endsAt', { type: 'datetime-local', required: true }),
    checkbox('Only players with an account', 'signedIn'),
  ],
  body: (form) => ({
    code: form.get('code'),
    ...letterIn(form),
    limit: Number(form.get('limit')),
    endsAt: Date.parse(String(form.get('endsAt'))),
    signedIn: form.has('signedIn'),
  }),
});

/** @type {(code: string) => Action} */
const endCode = (code) => ({
  name: 'endCode',
  verb: 'End',
  title: `End the code ${code}`,
  about: 'Nobody else can use it. Those who have keep their goods.',
  done: 'The code has ended',
  isHarsh: true,
  body: () => ({ code }),
});

export const promotionsView = () =>
  panel('promotions', 'Promotion codes', loaded(async (reload) => {
    const { codes, declared } = await ask('listCodes');
    const rows = codes.map((/** @type {Reply} */ { code, terms, used, fromPack }) => [
      el('code', {}, code), goodsText(terms.goods),
      `${formatNumber(used)} of ${formatNumber(terms.limit)}`, when(terms.endsAt),
      fromPack ? badge('in the pack') : actionButton(endCode(code), reload),
    ]);
    return [
      table(['Code', 'Goods', 'Used', 'Ends', ''], rows, 'There are no codes.'),
      box('row', actionButton(openCode(declared), reload, '')),
    ];
  }));

// --- Prizes

/** @type {(which: Reply, declared: Reply) => Action} */
function setPrizes({ board, period }, declared) {
  let count = 0;
  const tier = (required = false) => box('stack',
    field('Down to rank', 'to', { type: 'number', min: 1, max: 100, required }),
    goodsFields(`goods${count++}`, declared, required));
  const more = button('More ranks', 'small', () => more.before(tier()));
  return {
    name: 'setPrizes',
    verb: 'Set',
    title: `Set the ${period} prizes of ${board}`,
    about: "They replace any that it has, the pack's too, from the next payment on.",
    done: 'The prizes are set',
    fields: [textField(), tier(true), more],
    body: (form) => ({
      board,
      period,
      text: form.get('text'),
      ranks: form.getAll('to')
        .map((to, i) => ({ to: Number(to), goods: goodsIn(form, `goods${i}`) }))
        .filter(({ to, goods }) => to || goods),
    }),
  };
}

/** @type {(which: Reply) => Action} */
const removePrizes = ({ board, period }) => ({
  name: 'removePrizes',
  verb: 'Remove',
  title: `Remove the ${period} prizes of ${board}`,
  about: "The pack's apply again, if it has any.",
  done: 'The prizes are removed',
  isHarsh: true,
  body: () => ({ board, period }),
});

/** @param {Reply} paid */
const paidLine = ({ date, winners }) =>
  box('', `${date}: `, winners === undefined ? badge('missed', 'bad') : `${winners} paid`);

export const prizesView = () =>
  panel('prizes', 'Prizes by rank', loaded(async (reload) => {
    const { prizes, declared } = await ask('listPrizes');
    const rows = prizes.map((/** @type {Reply} */ each) => [
      each.board, each.period,
      box('', each.terms ? ranksText(each.terms.ranks) : 'None', ' ',
        each.fromPack && badge('in the pack')),
      each.date, box('', ...(each.paid ?? []).map(paidLine)),
      box('row', actionButton(setPrizes(each, declared), reload),
        each.terms && !each.fromPack && actionButton(removePrizes(each), reload)),
    ]);
    return [table(['Board', 'Period', 'Prizes', 'Next to pay', 'Paid', ''], rows,
      'The pack has no daily or weekly board.')];
  }));
