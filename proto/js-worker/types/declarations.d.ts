/** The bounds as the host takes them: both, or neither. @param {Field} field */
export function boundsOf({ type, min, max }: Field): {
    min: number;
    max: number;
} | undefined;
/** @param {Service} service */
export function checkDeclarations({ name, handlers }: Service): void;
import type { Field } from './worker.js';
import type { Service } from './worker.js';
