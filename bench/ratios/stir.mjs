// As a thread, it answers each list of seeds with their results.
import { parentPort, workerData } from 'node:worker_threads'

/** About a tenth of a millisecond of arithmetic, which touches no memory. */
export function stir(seed) {
  let value = seed + 1
  for (let round = 0; round < 50_000; round++) value = (Math.imul(value ^ (value >>> 15), 0x2c1b3c6d) + round) | 0
  return value
}

if (workerData === 'stir') parentPort.on('message', (seeds) => parentPort.postMessage(seeds.map(stir)))
