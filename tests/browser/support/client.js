// What the clients' tests share.
import assert from 'node:assert/strict';

export function memoryStorage() {
  const items = new Map();
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
}

export const refusalOf = (call) => call.then(() => assert.fail('it succeeded'), (error) => error);
