// The rig's stand-in for a host: it has the services, packs and boards, and runs a handler until
// that has no more questions.
import { inspect, isDeepStrictEqual } from 'node:util';
import { Boards } from './rig-boards.js';
import { clone, copyObject, deepFreeze, lookUp } from './data.js';
import { checkOptionValue, filledOption } from './declarations.js';
import { payloadProblem } from './payload.js';
import { Refusal, refuseUnless } from './rig-records.js';
import { packProblem, Run } from './run.js';
import { compileWallet, walletService } from './rig-wallet.js';

/** @import { BoardPage } from './call.js' */
/** @import { Fields } from './rig-records.js' */
/** @import { RigOptions } from './rig.js' */
/** @import { Effect, Packs, Question, Request, Result } from './run.js' */
/** @import { Handler, OptionValues, Service } from './worker.js' */

/** @typedef {{name: string, handler: Handler, service: Service, options: OptionValues}} Entry */

const QUESTIONS_MAX = 8;
const BOARD_READS_MAX = 8;
const PUSHES_MAX = 64;
const SCORES_MAX = 8;

/** @type {(name: string, count: number, max: number, what: string) => void} */
function checkCount(name, count, max, what) {
  if (count > max) throw new RangeError(`${name} makes more than ${max} ${what}`);
}

/** @type {(service: Service, given: Fields) => OptionValues} */
function optionValues({ options = {} }, given) {
  const entries = Object.entries(options).map(([name, option]) => {
    const value = lookUp(given, name) ?? filledOption(option).default;
    checkOptionValue(option, value, `options.${name}`);
    return [name, value];
  });
  return Object.freeze(Object.fromEntries(entries));
}

/** @type {(entry: Entry, payload: Fields) => void} */
export function checkFields({ handler }, payload) {
  const problem = payloadProblem(handler.fields ?? {}, payload);
  if (problem) throw new Refusal('invalid_payload', problem);
}

export class Host {
  #services;
  /** @type {Entry[]} */
  #entries;
  /** @type {Packs} */
  #packs = new Map();
  #packId = '';
  #wallet;
  #answers;
  #seed;
  #calls = 0;

  /**
   * @param {Service[]} services
   * @param {RigOptions} options
   * @param {number} now
   */
  constructor(services, options, now) {
    const given = options.options ?? {};
    // The wallet is last, so that a handler of yours may have the name of one of its own.
    this.#services = [...services, walletService].map((service) => {
      if (service?.handlers) return { service, options: optionValues(service, given) };
      throw new TypeError('a Rig takes what serve() returned: export default serve(...)');
    });
    for (const name of Object.keys(given)) {
      const isDeclared = this.#services.some((each) => Object.hasOwn(each.options, name));
      if (!isDeclared) throw new TypeError(`no service declares the option '${name}'`);
    }
    this.#entries = this.#services.flatMap((each) =>
      Object.entries(each.service.handlers).map(([name, handler]) => ({ ...each, name, handler })),
    );
    this.#answers = options.answers ?? {};
    this.#seed = options.seed ?? 1;
    this.#wallet = compileWallet(options.wallet ?? {});
    this.boards = new Boards(options.boards ?? {}, now);
    // The empty pack is not checked, so that a test may give its content later.
    if (options.content) this.useContent(options.content);
    else this.#addPack({ custom: {}, wallet: this.#wallet });
  }

  /** @param {Fields} content */
  useContent(content) {
    const pack = { custom: copyObject(content, 'content'), wallet: this.#wallet };
    for (const { service, options } of this.#services) {
      const problem = packProblem(service, pack, options);
      if (problem) throw new Error(`${service.name} refuses the pack: ${problem}`);
    }
    this.#addPack(pack);
  }

  /** @param {Fields} pack */
  #addPack(pack) {
    this.#packId = `pack-${this.#packs.size + 1}`;
    this.#packs.set(this.#packId, deepFreeze(pack));
  }

  /**
   * @param {string | number} wanted A handler's name or id.
   * @returns {Entry}
   */
  find(wanted) {
    const entry = this.#entries.find(({ name, handler }) => [name, handler.id].includes(wanted));
    if (entry) return entry;
    const names = this.#entries.map(({ name }) => name).join(', ');
    throw new TypeError(`there is no handler ${inspect(wanted)}, only ${names}`);
  }

  /**
   * Throws a `Refusal`, or what the handler throws.
   * @param {Entry} entry
   * @param {Omit<Request, 'seed' | 'pack'>} known Its fields have been checked.
   * @returns {{reply: Fields, effects: Effect[]}}
   */
  run(entry, known) {
    const { name } = entry;
    const request = {
      ...known,
      seed: `${this.#seed}/${this.#calls++}`,
      pack: this.#packId,
      answers: /** @type {Fields[]} */ ([]),
      boards: /** @type {BoardPage[]} */ ([]),
    };
    for (;;) {
      const result = this.#runTwice(entry, request);
      const { reply = {}, effects = [], fail, ask, readBoard, needPack } = result;
      for (const effect of effects) this.boards.check(effect);
      if (fail) throw new Refusal(fail.code, fail.message);
      refuseUnless(!needPack, 'content_missing', `The content pack '${needPack}' is not stored`);
      if (readBoard) {
        checkCount(name, request.boards.length + 1, BOARD_READS_MAX, 'reads of boards');
        const isGuest = !request.signedIn && !request.message && Boolean(request.player);
        const page = this.boards.read(readBoard, request.player ?? '', request.now, isGuest);
        if ('status' in page) throw new Refusal(page.code, page.message);
        request.boards.push(page);
      } else if (ask) {
        checkCount(name, request.answers.length + 1, QUESTIONS_MAX, 'questions');
        request.answers.push(this.#answer(ask, request.now));
      } else {
        /** @type {(...ways: string[]) => number} */
        const count = (...ways) => effects.filter((effect) => ways.includes(effect.do)).length;
        checkCount(name, count('push', 'broadcast'), PUSHES_MAX, 'pushes');
        checkCount(name, count('score', 'setScore'), SCORES_MAX, 'scores');
        return { reply, effects };
      }
    }
  }

  /**
   * A cluster reruns a handler only now and then, so here is where to find one that cannot bear it.
   * @param {Entry} entry
   * @param {Request} request
   * @returns {Result}
   */
  #runTwice({ name, service, options }, request) {
    const run = () => new Run(service, name, clone(request), this.#packs, options).result();
    const [first, second] = [run(), run()];
    if (isDeepStrictEqual(first, second)) return first;
    throw new Error(
      `${name} gave two results for one request. Use call.random() and call.now, and keep ` +
        `state in documents.\n${JSON.stringify(first)}\n${JSON.stringify(second)}`,
    );
  }

  /**
   * @param {Question} question
   * @param {number} now
   * @returns {Fields}
   */
  #answer({ handler: id, payload }, now) {
    const standIn = this.#answers[id];
    if (standIn) {
      const { status, ...answer } = copyObject(standIn(payload), `answers[${id}]()`);
      refuseUnless(status !== 'fail', answer.code, answer.message);
      return answer;
    }
    const entry = this.#entries.find(({ handler }) => handler.id === id);
    if (entry?.handler.kind !== 'question') {
      throw new Error(`nothing answers ${id}: give the rig {answers: {${id}: () => ({})}}`);
    }
    checkFields(entry, payload);
    return this.run(entry, { now, payload }).reply;
  }
}
