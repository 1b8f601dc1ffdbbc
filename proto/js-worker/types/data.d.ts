/** @param {any} value */
export function describe(value: any): string;
/**
 * A deep copy, as JSON would carry it. Properties that are `undefined` are left out.
 * @param {any} value
 * @param {string} where Names the value in an error.
 * @returns {any}
 */
export function copyData(value: any, where: string, depth?: number): any;
export function copyObject(value: unknown, where: string): Record<string, any>;
export function checkInteger(value: number, where: string, min?: number, max?: number): number;
export function checkText(value: string, where: string): string;
export function checkLabel(value: string, where: string): string;
export function checkName(value: string, where: string, bytesMax: number): string;
/**
 * Names may come from players, so `constructor` must find nothing.
 * @template T
 * @param {Record<string, T> | undefined} table
 * @param {string} name
 */
export function lookUp<T>(table: Record<string, T> | undefined, name: string): T | undefined;
/**
 * @template T
 * @param {T} value
 */
export function deepFreeze<T>(value: T): T;
export function wellFormed(text: string): string;
