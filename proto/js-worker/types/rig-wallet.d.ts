/**
 * The wallet's part of a compiled pack.
 * @param {RigWallet} given
 * @returns {Fields}
 */
export function compileWallet(given: RigWallet): Fields;
/** @type {Service} */
export const walletService: Service;
/**
 * What a pack's `wallet/` files hold.
 */
export type RigWallet = {
    currencies?: {
        id: string;
        name?: string;
    }[] | undefined;
    items?: {
        id: string;
        name?: string;
        consumable?: boolean;
        maxOwned?: number;
    }[] | undefined;
    shop?: {
        id: string;
        name?: string;
        price: Record<string, number>;
        item?: string;
        count?: number;
    }[] | undefined;
    saves?: {
        slots?: number;
        bytes?: number;
    } | undefined;
};
export type Fields = Record<string, any>;
import type { Service } from './worker.js';
