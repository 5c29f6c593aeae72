import { defineModule, defineSource, defineStream } from 'watershed-streams'

const numbers = defineStream<{ number: number; digest: number }>({ name: 'numbers' })

/** A thousand rounds of hashing for each unit of cost. Unlike watching a clock, it slows down on a shared core. */
function work(seed: number, cost: number): number {
  let digest = seed
  for (let round = 0; round < cost * 1000; round++) digest = Math.imul(digest ^ (digest >>> 15), 0x2c1b3c6d) + round
  return digest >>> 0
}

export const produce = defineSource({
  name: 'produce',
  args: { count: 10_000, produceCost: 1 },
  output: numbers,
  finite: true,
  async *read({ position = 0, args }) {
    for (let number: number = position; number < args.count; number++) {
      yield {
        records: [{ number, digest: work(number, args.produceCost) }],
        position: number + 1,
        progress: { done: number + 1, total: args.count },
      }
    }
  },
})

export const consume = defineModule({
  name: 'consume',
  args: { consumeCost: 100 },
  input: numbers,
  output: 'results',
  process({ number, digest }, { args, emit, rank }) {
    emit({ number, digest: work(digest, args.consumeCost), rank })
  },
})
