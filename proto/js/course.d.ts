/**
 * A player who clears every obstacle, for tests and demos: `course.step(botJumps(course))`.
 * @param {Course} course
 * @param {boolean} [takesItems]
 */
export function botJumps(course: Course, takesItems?: boolean): boolean;
/**
 * @typedef {{width: number, height: number, altitude: number}} Box In pixels, up from the ground.
 * @typedef {Box & {name: string, weight: number, fromStage: number}} Obstacle
 * @typedef {{id: number, points: number}} Item
 * @typedef {{id: number, threshold: number, rate: number, items: number[], speed: number,
 *   gapMin: number, gapMax: number}} Stage
 *
 * @typedef {object} Rules The pack's tuning, as the server sends it.
 * @property {number} version
 * @property {number} lastTick
 * @property {number} runnerWidth
 * @property {number} runnerHeight
 * @property {number} jumpTicks
 * @property {number} jumpHeight
 * @property {number} itemPercent
 * @property {Obstacle[]} obstacles
 * @property {Stage[]} stages
 * @property {Item[]} items
 *
 * @typedef {object} State All of a run, as plain data.
 * @property {number} seed
 * @property {'running' | 'crashed' | 'finished'} status
 * @property {number} tick How many have been played.
 * @property {number} stage A position in the rules' `stages`.
 * @property {number} score
 * @property {number} fraction Of the next point.
 * @property {number} items How many were picked up.
 * @property {number} air Ticks into a jump, or 0 on the ground.
 * @property {number} stretch How many lie behind.
 * @property {number} stretchTick
 * @property {boolean} hasItem This stretch's has been picked up.
 * @property {number[]} laid The stage of this stretch, and of those after it.
 *
 * @typedef {object} Stretch Clear ground, then one thing. Its ticks count from its own start.
 * @property {Obstacle} [obstacle]
 * @property {Item} [item]
 * @property {Box} box
 * @property {number} speed In pixels a second.
 * @property {number} takeoff A jump from this tick peaks over the thing.
 * @property {number} meets The first tick on which the runner is level with it.
 * @property {number} parts The first on which it no longer is.
 * @property {number} ticks
 *
 * @typedef {{type: 'jump' | 'land' | 'finish'} | {type: 'item', item: Item}
 *   | {type: 'stage', stage: Stage} | {type: 'crash', obstacle: Obstacle}} CourseEvent
 *
 * @typedef {Box & {key: number, x: number, obstacle?: Obstacle, item?: Item}} Thing `x` is from the
 *   runner's front to the thing's near side. `key` is the same in every frame.
 *
 * @typedef {object} Scene What to draw, in pixels.
 * @property {number} altitude Of the runner's feet.
 * @property {number} distance Covered since this object was made, to scroll the scenery by.
 * @property {number} speed
 * @property {Thing[]} things
 */
export const VERSION: 1;
export const TICK_MS: 20;
/** At least this much of the course is laid ahead of the runner. */
export const VIEW_PIXELS: 900;
export class Course {
    /**
     * @param {Rules} rules
     * @param {number | State} from A seed, or a state to go on from.
     */
    constructor(rules: Rules, from: number | State);
    /**
     * The ticks of the jumps made so far by this object, which is what the server is sent.
     * @type {number[]}
     */
    jumps: number[];
    get rules(): Rules;
    /** @returns {Readonly<State>} It changes with each step, so copy it to keep it. */
    get state(): Readonly<State>;
    /** @returns {readonly Stretch[]} The one that the runner is on, and those laid after it. */
    get stretches(): readonly Stretch[];
    /** The player's button: jumps on the next step, or on landing if that is about to happen. */
    press(): void;
    /**
     * Plays one tick, unless the run has ended.
     * @param {boolean} [jumps] Ignored in the air. Default: whether a press is waiting.
     * @returns {CourseEvent[]}
     */
    step(jumps?: boolean): CourseEvent[];
    /**
     * Plays on until the tick `until`, or the run's end.
     * @param {number} until
     * @param {readonly number[]} [jumps] A recording's ticks, in rising order. Default: the presses.
     * @returns {CourseEvent[]}
     */
    advance(until: number, jumps?: readonly number[]): CourseEvent[];
    /**
     * @param {number} [partOfTick] How far the clock is towards the next tick, from 0 to 1, so that
     *   motion is smooth at any frame rate.
     * @returns {Scene}
     */
    scene(partOfTick?: number): Scene;
    #private;
}
/**
 * In pixels, up from the ground.
 */
export type Box = {
    width: number;
    height: number;
    altitude: number;
};
export type Obstacle = Box & {
    name: string;
    weight: number;
    fromStage: number;
};
export type Item = {
    id: number;
    points: number;
};
export type Stage = {
    id: number;
    threshold: number;
    rate: number;
    items: number[];
    speed: number;
    gapMin: number;
    gapMax: number;
};
/**
 * The pack's tuning, as the server sends it.
 */
export type Rules = {
    version: number;
    lastTick: number;
    runnerWidth: number;
    runnerHeight: number;
    jumpTicks: number;
    jumpHeight: number;
    itemPercent: number;
    obstacles: Obstacle[];
    stages: Stage[];
    items: Item[];
};
/**
 * All of a run, as plain data.
 */
export type State = {
    seed: number;
    status: "running" | "crashed" | "finished";
    /**
     * How many have been played.
     */
    tick: number;
    /**
     * A position in the rules' `stages`.
     */
    stage: number;
    score: number;
    /**
     * Of the next point.
     */
    fraction: number;
    /**
     * How many were picked up.
     */
    items: number;
    /**
     * Ticks into a jump, or 0 on the ground.
     */
    air: number;
    /**
     * How many lie behind.
     */
    stretch: number;
    stretchTick: number;
    /**
     * This stretch's has been picked up.
     */
    hasItem: boolean;
    /**
     * The stage of this stretch, and of those after it.
     */
    laid: number[];
};
/**
 * Clear ground, then one thing. Its ticks count from its own start.
 */
export type Stretch = {
    obstacle?: Obstacle | undefined;
    item?: Item | undefined;
    box: Box;
    /**
     * In pixels a second.
     */
    speed: number;
    /**
     * A jump from this tick peaks over the thing.
     */
    takeoff: number;
    /**
     * The first tick on which the runner is level with it.
     */
    meets: number;
    /**
     * The first on which it no longer is.
     */
    parts: number;
    ticks: number;
};
export type CourseEvent = {
    type: "jump" | "land" | "finish";
} | {
    type: "item";
    item: Item;
} | {
    type: "stage";
    stage: Stage;
} | {
    type: "crash";
    obstacle: Obstacle;
};
/**
 * `x` is from the
 * runner's front to the thing's near side. `key` is the same in every frame.
 */
export type Thing = Box & {
    key: number;
    x: number;
    obstacle?: Obstacle;
    item?: Item;
};
/**
 * What to draw, in pixels.
 */
export type Scene = {
    /**
     * Of the runner's feet.
     */
    altitude: number;
    /**
     * Covered since this object was made, to scroll the scenery by.
     */
    distance: number;
    speed: number;
    things: Thing[];
};
