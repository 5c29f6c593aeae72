import type { TimerClock } from '../../define/module.js'
import type { Cell } from '../state/cell.js'

const float = new Float64Array(1)
const words = new Int32Array(float.buffer)

function mixed(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x85ebca6b)
  return product ^ (product >>> 13)
}

function withNumber(hash: number, number: number): number {
  // Adding 0 makes -0 the same as 0, as it is in a key.
  float[0] = number + 0
  return mixed(mixed(hash, words[0]!), words[1]!)
}

/** 32 bits that tell a timer from the others of its time, the same in every process. It spells out no number, which is slow. */
export function timerHash(clock: TimerClock, { id, part }: Cell): number {
  let hash = withNumber(clock.length, part ?? 0.5)
  if (typeof id === 'number') return withNumber(hash, id) >>> 0
  const text = typeof id === 'string' ? id : `\0${id}`
  for (let index = 0; index < text.length; index++) hash = mixed(hash, text.charCodeAt(index))
  return hash >>> 0
}
