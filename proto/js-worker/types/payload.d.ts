export function payloadProblem(fields: Record<string, Field>, payload: Record<string, any>): string | undefined;
export type Rule = {
    name: string;
    fits: (value: any) => boolean;
    /**
     * What the bounds apply to.
     */
    measures?: ((value: any) => number[]) | undefined;
    verb?: string | undefined;
    unit?: string | undefined;
};
import type { Field } from './worker.js';
