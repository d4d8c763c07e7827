import { hash } from 'node:crypto'

/** Returns a function like `Math.random` whose sequence depends only on `seed`. */
export function createRandom(seed) {
  let index = 0
  return () => hash('sha256', `${seed} ${index++}`, 'buffer').readUInt32BE() / 2 ** 32
}
