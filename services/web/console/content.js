// The stored packs, and going back to one.
import { el, panel } from '../kit/dom.js';
import { actionButton } from './action.js';
import { ask } from './api.js';
import { size, when } from './format.js';
import { badge, loaded, table } from './parts.js';

/** @type {(pack: string) => import('./action.js').Action} */
const rollback = (pack) => ({
  name: 'rollback',
  verb: 'Roll back',
  title: `Roll back to ${pack}`,
  about: 'New runs use it within about a second. Runs under way finish on their own pack.',
  done: 'That pack is current',
  body: () => ({ pack }),
});

export const contentView = () =>
  loaded(async (reload) => {
    const { packs } = await ask('content');
    const rows = packs.map((/** @type {import('./api.js').Reply} */ pack) => [
      el('code', {}, pack.id),
      size(pack.bytes),
      when(pack.activatedAt),
      pack.how,
      pack.current ? badge('current', 'good') : actionButton(rollback(pack.id), reload),
    ]);
    return [
      panel('packs', 'Content packs, the latest first',
        table(['Pack', 'Size', 'Activated', 'By', ''], rows, 'No pack is stored.'),
        el('p', { className: 'muted' }, el('code', {}, 'umpire content push DIR'), ' adds one.')),
    ];
  });
