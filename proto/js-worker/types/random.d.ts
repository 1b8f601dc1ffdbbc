export class Dice {
    /** @param {string} seed */
    constructor(seed: string);
    fraction(): number;
    /** @param {number} bound From 1 to 2^48. */
    below(bound: number): number;
    #private;
}
