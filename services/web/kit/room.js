// All of a room's page but the board: starting a game, the invitation, seats, the clock, resigning,
// the result and a rematch. The address ends with the room's id, so it is also the invitation.
import { Rooms } from '../umpire/rooms.js';
import { ask } from './controls.js';
import { el, setText } from './dom.js';
import { keepTrying } from './follow.js';
import { notify } from './notices.js';
import { onPlayer } from './page.js';
import { roomListPanel } from './room_list.js';
import { outcomeOf, wordsOfCode, wordsOfError, wordsOfResult, wordsOfTime } from './room_words.js';
import { listOf, wordsOfGoods } from './words.js';

/**
 * @import { Room } from '../umpire/rooms.js'
 * @import { Umpire } from '../umpire/umpire.js'
 *
 * @typedef {object} Game
 * @property {string} game Its name on the server.
 * @property {HTMLElement} board
 * @property {(room: Room | null) => void} draw Called on each change. Null asks for an empty board.
 * @property {boolean} [hasBot]
 * @property {object} [options] For the rooms that the page creates.
 * @property {(room: Room) => boolean} [isUntimed] Hides the clock until a seat has begun.
 * @property {(room: Room) => void} [onOpen] The place to listen for a room's events.
 * @property {(room: Room, seat: number) => string} [score] Shown beside the seat's name.
 */

const CLOCK_TICK_MS = 250;
const OFFER_POLL_MS = 5000;
const HURRY_MS = 10_000;
const ROOM_ID = /^#([a-z0-9-]+)\.[0-9a-z]{10}$/;
const TONES = { Won: 'good', Lost: 'bad', Draw: 'info', 'Called off': 'info' };
const RESIGN = { title: 'Resign this game?', text: 'It counts as a loss.', yes: 'Resign' };

export class RoomPage {
  /** @type {Room | null} */
  room = null;
  #umpire;
  #rooms;
  #game;
  #title = document.title;
  /** @type {Map<string, string>} By uuid; empty until it is known. */
  #names = new Map();
  /** @type {AbortController | null} */
  #search = null;
  /** Why the address shows no room. */
  #problem = '';
  #isBusy = false;
  #isMoving = false;
  #openings = 0;
  /** The room's rematch has been withdrawn, or has begun. */
  #isOfferOver = false;
  #wasPlaying = false;

  #seats = el('ul', { className: 'seats' });
  #status = el('span', { id: 'room-status', role: 'status' });
  #clock = el('span', { id: 'room-clock', role: 'timer' });
  #line = el('p', { className: 'room-line', tabIndex: -1 }, this.#status, this.#clock);
  #link = el('input', { id: 'invitation', readOnly: true, 'aria-label': 'Invitation link' });
  #overlay = el('div', { className: 'overlay' });
  /** Withdraws the question of resigning. */
  #question = new AbortController();
  #buttons = {
    bot: this.#button('play-bot', 'Play a bot', () => this.#start(true), 'primary'),
    invite: this.#button('invite', 'Invite a friend', () => this.#start(false)),
    match: this.#button('quick-match', 'Quick match', () => void this.#findMatch(false)),
    stop: this.#button('stop-looking', 'Stop looking', () => this.#search?.abort()),
    join: this.#button('join', 'Join the game', () => this.room?.join(), 'primary'),
    copy: this.#button('copy-link', 'Copy the link', () => this.#copyLink(), 'primary'),
    addBot: this.#button('add-bot', 'Play a bot instead', () => this.room?.addBot()),
    cancel: this.#button('cancel-room', 'Cancel', () => this.#cancel()),
    rematch: this.#button('rematch', 'Rematch', () => this.#rematch(), 'primary'),
    lobby: this.#button('new-game', 'New game', () => this.#toLobby()),
    resign: this.#button('resign', 'Resign', () => this.#resign(), 'danger'),
  };

  /**
   * Put `element` on the stage, and `games` beside it.
   * @param {Umpire} umpire
   * @param {Game} game
   */
  constructor(umpire, game) {
    this.#umpire = umpire;
    this.#rooms = new Rooms(umpire);
    this.#game = game;
    const { rematch, lobby, resign, ...starters } = this.#buttons;
    this.#overlay.append(this.#link, ...Object.values(starters));
    const screen = el('div', { className: 'screen' }, game.board, this.#overlay);
    this.controls = el('div', { className: 'steady' }, lobby, el('div', {}, rematch, resign));
    this.element = el('section', { className: 'room' }, this.#seats, this.#line, screen);
    this.element.append(this.controls);
    this.games = roomListPanel(umpire, game.game, ({ tickets }) => {
      // A search goes on across a reload, and in every tab.
      if (tickets.some((ticket) => ticket.game === game.game)) this.#findMatch(true);
    });
    this.#link.onfocus = () => this.#link.select();
    addEventListener('hashchange', () => this.#follow());
    onPlayer(umpire, () => this.#follow());
    umpire.onState(() => this.#follow());
    umpire.on('connection', () => this.#learnNames(true));
    setInterval(() => this.#showClock(), CLOCK_TICK_MS);
    setInterval(() => this.#checkOffer(), OFFER_POLL_MS);
    queueMicrotask(() => this.#show());
  }

  /** A click on the board would be sent. */
  get canMove() {
    return Boolean(this.room?.yourTurn) && !this.#isMoving && this.#umpire.state === 'connected';
  }

  /**
   * Makes a move if it is the player's turn and none is on its way, and says why if it is refused.
   * @param {string} move
   * @param {object} [payload]
   */
  async move(move, payload) {
    if (!this.canMove) return;
    this.#isMoving = true;
    try {
      const room = /** @type {Room} */ (this.room);
      const seen = JSON.stringify(room.view);
      await room.move(move, payload).catch((error) => {
        // An untimed turn that starts again is a new revision of the same picture.
        const isSame = this.#game.isUntimed?.(room) && JSON.stringify(room.view) === seen;
        if (error.code !== 'stale_revision' || !isSame) throw error;
        return room.move(move, payload);
      });
    } catch (error) {
      notify(wordsOfError(error), 'warn');
    } finally {
      this.#isMoving = false;
    }
  }

  /** @type {(id: string, text: string, act: () => unknown, className?: string) => HTMLElement} */
  #button(id, text, act, className = '') {
    return el('button', { id, className, hidden: true, onclick: () => this.#act(act) }, text);
  }

  /** @param {() => unknown} act */
  async #act(act) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      await act();
    } catch (error) {
      notify(wordsOfError(error), 'bad');
    } finally {
      this.#isBusy = false;
    }
  }

  /** @param {boolean} withBot */
  async #start(withBot) {
    const room = await this.#rooms.create(this.#game.game, { options: this.#game.options });
    try {
      while (withBot && room.seats.includes(null)) await room.addBot();
    } finally {
      this.#enter(room);
    }
  }

  /** @param {boolean} resume */
  async #findMatch(resume) {
    if (this.#search) return;
    const { signal } = (this.#search = new AbortController());
    this.#show();
    try {
      const room = await this.#rooms.findMatch(this.#game.game, { signal, resume });
      // The board of a game in play must not change under the player's finger.
      if (room && this.room?.phase === 'playing' && this.room.roomId !== room.roomId) {
        room.close();
        notify('An opponent was found: see My games.', 'good');
      } else if (room) this.#enter(room);
    } catch (error) {
      notify(wordsOfError(error), 'warn');
    } finally {
      this.#search = null;
      this.#show();
    }
  }

  async #copyLink() {
    this.#link.select();
    try {
      await navigator.clipboard.writeText(this.#link.value);
      notify('The link is copied. Send it to a friend.', 'good');
    } catch {
      // A page on plain HTTP, as on a home network, has no clipboard.
      this.#link.focus();
      notify('The link is selected. Copy it, and send it to a friend.');
    }
  }

  async #resign() {
    this.#question = new AbortController();
    if (await ask(RESIGN, this.#question.signal)) await this.room?.leave();
  }

  async #cancel() {
    await this.room?.leave();
    location.hash = '';
  }

  #toLobby() {
    if (this.#isTimed && !this.#buttons.resign.hidden) {
      notify('Your game goes on, and so does its clock: see My games.', 'warn');
    }
    location.hash = '';
  }

  /** A room names its rematch for good, so only that next room can say if it still waits. */
  async #checkOffer() {
    const { room } = this;
    if (!room?.rematchId || room.seat === null) return;
    if (this.#isOfferOver || this.#umpire.state !== 'connected') return;
    const next = await this.#rooms.get(room.rematchId).catch(() => null);
    next?.close();
    if (room !== this.room || !next || next.phase === 'waiting') return;
    this.#isOfferOver = true;
    this.#show();
  }

  async #rematch() {
    if (this.room) this.#enter(await this.room.rematch());
  }

  /** @param {Room} room */
  #enter(room) {
    this.#setRoom(room);
    location.hash = room.roomId;
  }

  /** Shows the room that the address names. */
  async #follow() {
    const roomId = location.hash.slice(1);
    if (roomId === this.room?.roomId) return this.#show();
    const isOurs = ROOM_ID.exec(location.hash)?.[1] === this.#game.game;
    this.#setRoom(null, roomId && !isOurs ? 'That link is not whole. Ask for it again.' : '');
    if (!isOurs || this.#umpire.state !== 'connected') return;
    const opening = this.#openings;
    const isWanted = () => opening === this.#openings;
    try {
      let room = await keepTrying(async () => isWanted() && this.#rooms.get(roomId));
      if (!room) return;
      if (room.seat === null && room.phase === 'playing') {
        room.close();
        room = await this.#rooms.watch(roomId);
      }
      if (isWanted()) this.#setRoom(room);
      else room.close();
    } catch (error) {
      if (isWanted()) this.#setRoom(null, wordsOfError(error));
    }
  }

  /** @type {(room: Room | null, problem?: string) => void} */
  #setRoom(room, problem = '') {
    this.#openings++;
    this.room?.close();
    this.room = room;
    this.#problem = problem;
    this.#isOfferOver = false;
    this.#question.abort();
    room?.onChange(() => this.#show());
    if (room) this.#game.onOpen?.(room);
    this.#learnNames(true);
    this.#checkOffer();
    this.#show();
    if (room) this.#bringIntoSight();
  }

  /** On a phone the lists of games and friends are far below the board. */
  #bringIntoSight() {
    if (this.element.getBoundingClientRect().top < 0) this.element.scrollIntoView();
  }

  get #isTimed() {
    return Boolean(this.room?.deadline && !this.room.error && !this.#game.isUntimed?.(this.room));
  }

  /** @param {boolean} [again] */
  async #learnNames(again = false) {
    const players = (this.room?.seats ?? []).flatMap((seat) => seat?.player ?? []);
    const wanted = players.filter((player) => again || !this.#names.has(player));
    if (wanted.length === 0) return;
    for (const player of wanted) this.#names.set(player, this.#names.get(player) ?? '');
    // The game can do without them.
    const names = await this.#rooms.names(wanted).catch(() => ({}));
    for (const [player, name] of Object.entries(names)) this.#names.set(player, name);
    this.#show();
  }

  /** @param {number} seat */
  #nameOf(seat) {
    const holder = this.room?.seats[seat];
    if (seat === this.room?.seat) return 'You';
    if (!holder) return 'Empty seat';
    return holder.player ? this.#names.get(holder.player) || `Player ${seat + 1}` : 'Bot';
  }

  /** @returns {{text: string, tone?: string, buttons: string[]}} */
  #scene() {
    const { room } = this;
    const nameOf = (/** @type {number} */ seat) => this.#nameOf(seat);
    if (!room || room.error) {
      const problem = room?.error ? wordsOfError(room.error) : this.#problem;
      if (this.#search) return { text: 'Looking for an opponent…', buttons: ['stop'] };
      if (location.hash && !problem) return { text: 'Opening the game…', buttons: [] };
      const text = problem || 'Choose an opponent.';
      return { text, tone: problem && 'warn', buttons: ['bot', 'invite', 'match'] };
    }
    const isSeated = room.seat !== null;
    if (room.result) {
      const outcome = outcomeOf(room.result, room.seat);
      const canRepeat = isSeated && outcome !== 'Called off' && !this.#isOfferOver;
      const offer = canRepeat && room.rematchId ? ' A rematch is on offer.' : '';
      const text = wordsOfResult(room.result, room.seat, nameOf) + offer;
      const buttons = canRepeat ? ['rematch', 'lobby'] : ['lobby'];
      return { text, tone: isSeated ? TONES[outcome] : '', buttons };
    }
    if (room.phase === 'playing') {
      const isIn = room.seat !== null && !room.seats[room.seat]?.out;
      const buttons = isIn ? ['lobby', 'resign'] : ['lobby'];
      if (room.yourTurn) return { text: 'Your turn', tone: 'good', buttons };
      const why = this.#game.isUntimed?.(room) ? ' to begin' : '';
      return { text: `Waiting for ${listOf(room.turn.map(nameOf))}${why}`, buttons };
    }
    const stake = room.stake ? ` The stake is ${wordsOfGoods(room.stake)}.` : '';
    if (room.unseated) {
      return { text: wordsOfCode(room.unseated) + stake, tone: 'warn', buttons: ['join', 'lobby'] };
    }
    if (!isSeated) {
      const host = room.seats.findIndex(Boolean);
      const text = `${host < 0 ? 'A friend' : nameOf(host)} invites you to play.${stake}`;
      return { text, tone: 'good', buttons: ['join', 'lobby'] };
    }
    if (!room.seats.includes(null)) return { text: 'Starting…', buttons: [] };
    if (room.invited) return { text: 'You have offered a rematch…', buttons: ['cancel'] };
    const buttons = ['copy', 'cancel', 'lobby', ...(room.seat === 0 && !stake ? ['addBot'] : [])];
    return { text: `Send this link to a friend. The game starts when they join.${stake}`, buttons };
  }

  #show() {
    const room = this.room?.error ? null : this.room;
    const focused = document.activeElement;
    const isAway = this.#umpire.state === 'reconnecting';
    const offline = `Offline. ${this.#isTimed ? 'The clock still runs' : 'Your game is kept'}.`;
    const { text, tone, buttons } = this.#scene();
    setText(this.#status, isAway && room ? offline : text);
    this.#line.className = `room-line ${isAway ? 'warn' : (tone ?? '')}`;
    document.title = room?.yourTurn ? `Your turn · ${this.#title}` : this.#title;
    for (const [name, button] of Object.entries(this.#buttons)) {
      button.hidden = !buttons.includes(name) || (!this.#game.hasBot && /bot/i.test(name));
    }
    this.#link.hidden = !buttons.includes('copy');
    const link = new URL(`#${room?.roomId}`, location.href).href;
    if (this.#link.value !== link) this.#link.value = link;
    const hasBoard = room?.view !== undefined && room.phase !== 'waiting';
    this.#overlay.hidden = hasBoard;
    this.#game.board.inert = !hasBoard;
    this.element.dataset.phase = room?.phase ?? 'none';
    this.element.classList.toggle('your-turn', Boolean(room?.yourTurn));
    if (!buttons.includes('resign')) this.#question.abort();
    this.#showSeats(room);
    this.#showClock();
    this.#game.draw(hasBoard ? room : null);
    const isPlaying = room?.phase === 'playing';
    if (isPlaying && !this.#wasPlaying) this.#bringIntoSight();
    this.#wasPlaying = isPlaying;
    // The keyboard's place must not vanish with the button that was pressed.
    if (this.element.contains(focused) && focused?.closest('[hidden]')) {
      this.#line.focus({ preventScroll: true });
    }
    this.#learnNames();
  }

  /** @param {Room | null} room */
  #showSeats(room) {
    const rows = room?.seats.map((holder, seat) => {
      const isToMove = room.phase === 'playing' && room.turn.includes(seat);
      const score = room.view !== undefined && this.#game.score?.(room, seat);
      return el(
        'li',
        { 'data-seat': seat, 'aria-current': isToMove, className: holder ? '' : 'muted' },
        el('bdi', { className: 'name' }, this.#nameOf(seat)),
        score && el('b', { className: 'score' }, score),
      );
    });
    this.#seats.replaceChildren(...(rows ?? []));
  }

  #showClock() {
    const { room } = this;
    const isKnown = room && !room.error && this.#umpire.state === 'connected';
    const isBots = room?.turn.every((seat) => room.seats[seat]?.bot);
    const ms = isKnown && !isBots && !this.#game.isUntimed?.(room) ? room.timeLeft() : null;
    setText(this.#clock, ms === null ? '' : wordsOfTime(ms));
    this.#clock.classList.toggle('hurry', ms !== null && ms < HURRY_MS);
  }
}
