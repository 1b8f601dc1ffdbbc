export class Boards {
    /**
     * @param {Record<string, RigBoard>} declared
     * @param {number} now
     */
    constructor(declared: Record<string, RigBoard>, now: number);
    /**
     * Throws for a score that a cluster would not take.
     * @param {Record<string, any>} effect
     */
    check({ board, score }: Record<string, any>): void;
    /**
     * @param {string} board
     * @param {Score} made
     */
    submit(board: string, made: Score, isSignedIn?: boolean): void;
    /**
     * @param {BoardQuery & {board: string}} query
     * @param {string} player
     * @param {number} now
     * @returns {BoardPage | Refusal}
     */
    read(query: BoardQuery & {
        board: string;
    }, player: string, now: number, isGuest?: boolean): BoardPage | Refusal;
    #private;
}
export type RigBoard = {
    order?: "highest" | "lowest" | undefined;
    periods?: ("daily" | "weekly")[] | undefined;
    decimals?: number | undefined;
    tieBreak?: "highest" | "lowest" | undefined;
    private?: boolean | undefined;
    /**
     * Those made so far. Each is another player's unless it has a `uuid`, and made at the
     * start unless a `time`.
     */
    scores?: {
        score: number;
        tieBreak?: number;
        name?: string;
        uuid?: string;
        time?: number;
    }[] | undefined;
};
export type Score = {
    uuid: string;
    name: string;
    score: number;
    time: number;
    hasReplay: boolean;
    tieBreak?: number;
    isLatest?: boolean;
};
export type Refusal = {
    status: "fail";
    code: string;
    message: string;
};
import type { BoardQuery } from './call.js';
import type { BoardPage } from './call.js';
