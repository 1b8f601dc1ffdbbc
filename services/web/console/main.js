// The console: a lock, and behind it the view that the address names.
import { ignoreDoubleTaps } from '../kit/controls.js';
import { byId, el, setText } from '../kit/dom.js';
import { mountFrame } from '../kit/frame.js';
import { key } from './api.js';
import { boardsView } from './boards.js';
import { chartsView } from './charts.js';
import { clusterView } from './cluster.js';
import { contentView } from './content.js';
import { mailView, prizesView, promotionsView } from './live.js';
import { logView } from './log.js';
import { maintenanceView } from './maintenance.js';
import { messagesView } from './messages.js';
import { button } from './parts.js';
import { playerView } from './player.js';
import { roomsView } from './rooms.js';
import { searchView } from './search.js';
import { INTERVAL_MS, Watch } from './watch.js';

/** @type {Map<string, (watch: Watch, subject?: string) => Node>} */
const VIEWS = new Map();
VIEWS.set('cluster', clusterView);
VIEWS.set('players', (_, subject = '?') =>
  (/^[^?]/.test(subject) ? playerView(subject) : searchView(subject)));
VIEWS.set('boards', (_, query) => boardsView(query));
VIEWS.set('charts', chartsView);
VIEWS.set('rooms', (_, roomId) => roomsView(roomId));
VIEWS.set('mail', mailView);
VIEWS.set('promotions', promotionsView);
VIEWS.set('prizes', prizesView);
VIEWS.set('messages', messagesView);
VIEWS.set('content', contentView);
VIEWS.set('maintenance', maintenanceView);
VIEWS.set('log', logView);

const keyInput = byId('key', HTMLInputElement);
const connection = el('span', { id: 'connection', role: 'status' });
const lockButton = button('Lock', 'small', () => lock(''));
/** @type {Watch | null} Null while the console is locked. */
let watch = null;
/** @type {string | undefined} The pack that was current when the view was drawn. */
let packShown;

function place() {
  const [name, subject] = location.hash.slice(1).split('/');
  return { name: VIEWS.has(name) ? name : 'cluster', subject };
}

const currentPack = () => watch?.gateways[0].content?.id;

function hasSelection() {
  const selection = getSelection();
  return selection?.type === 'Range' && selection.containsNode(byId('view'), true);
}

function show() {
  packShown = currentPack();
  const { name, subject } = place();
  for (const tab of byId('tabs').querySelectorAll('a')) {
    tab.setAttribute('aria-current', tab.hash === `#${name}` ? 'page' : 'false');
  }
  byId('view').replaceChildren((watch && VIEWS.get(name)?.(watch, subject)) ?? '');
  byId('lock').hidden = watch !== null;
  byId('desk').hidden = connection.hidden = lockButton.hidden = watch === null;
}

/** @param {import('./api.js').ConsoleError | null} error */
function onLook(error) {
  if (error?.code === 'unauthorized') return lock('That key is no longer accepted');
  const state = error ? 'reconnecting' : 'connected';
  const isCluster = place().name === 'cluster';
  // Drawing it again would take a selection away, or the start of one.
  const isHeld = isCluster && (byId('view').matches(':active') || hasSelection());
  setText(connection, error ? 'Reconnecting…' : isHeld ? 'Paused' : 'Live');
  connection.dataset.state = byId('view').dataset.state = state;
  if (isCluster && !isHeld) show();
  if (place().name === 'content' && packShown !== currentPack()) show();
}

/** @param {string} why */
function lock(why) {
  watch?.stop();
  watch = null;
  key.forget();
  document.querySelector('dialog')?.close();
  byId('lock-problem').textContent = why;
  show();
  keyInput.focus();
}

async function unlock() {
  const fresh = new Watch();
  const error = await fresh.look();
  if (error?.isFinal) return lock(error.message);
  if (error) {
    // The key may be right, so it is kept.
    byId('lock-problem').textContent = `${error.message}. Trying again…`;
    show();
    setTimeout(() => key.get() && unlock(), INTERVAL_MS);
    return;
  }
  watch?.stop();
  watch = fresh;
  keyInput.value = '';
  show();
  onLook(null);
  fresh.run(onLook);
}

byId('lock').addEventListener('submit', (event) => {
  event.preventDefault();
  const typed = keyInput.value.trim();
  // Other characters cannot be sent in a header.
  if (!/^[!-~]+$/.test(typed)) return lock('That is not a console key');
  key.set(typed);
  unlock();
});
addEventListener('hashchange', () => {
  document.querySelector('dialog')?.close();
  show();
});
// The open tab changes no address, and a click on it asks for fresh figures.
for (const tab of byId('tabs').querySelectorAll('a')) {
  tab.onclick = () => void (tab.hash === location.hash && show());
}
connection.hidden = lockButton.hidden = true;
ignoreDoubleTaps();
mountFrame([connection, lockButton]);
if (key.get()) unlock();
else lock('');
