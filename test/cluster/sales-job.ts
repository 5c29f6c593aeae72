// A keyed, windowed job, and the plain loop that it must agree with.
const SHOPS = 61
const WINDOW_MS = 10_000

/** Up to 0.9 s out of order. */
const saleOf = (n: number, shops: number) => ({
  n,
  shop: (n * n + (n >> 2)) % shops,
  amount: (n * 37) % 101,
  at: 1_700_000_000_000 + n * 50 - ((n * 7) % 10) * 100,
})

/**
 * It sells until the file "closed" exists. While the file "hold-MACHINE" exists, a call on that machine stops halfway,
 * with its state changed, and says so in "held-MACHINE".
 */
export const SALES = `
import { existsSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { defineModule, defineSource, defineWindow } from 'watershed-streams'

const saleOf = ${saleOf}
const machine = process.env.WATERSHED_MACHINE

export const sell = defineSource({
  name: 'sell', output: 'sales', finite: true, time: 'at', lateness: '1s', idle: '1d',
  async *read({ position = 0 }) {
    for (let n = position; !existsSync('closed'); n += 20) {
      yield { records: Array.from({ length: 20 }, (_, index) => saleOf(n + index, ${SHOPS})), position: n + 20 }
      await sleep(100)
    }
  },
})

export const tally = defineModule({
  name: 'tally', input: { stream: 'sales', key: 'shop' }, output: 'tallies', instances: 3, timeout: '10m',
  state: () => ({ total: 0 }),
  async process({ n, shop, amount }, { state, emit }) {
    state.total += amount
    for (; existsSync('hold-' + machine); await sleep(10)) writeFileSync('held-' + machine, '')
    emit({ n, shop, total: state.total })
  },
})

export const sum = defineWindow({
  name: 'sum', input: { stream: 'tallies', key: 'shop' }, output: 'sums', instances: 3, window: { size: ${WINDOW_MS} },
  initial: () => ({ count: 0, sum: 0 }),
  add: ({ count, sum }, { total }) => ({ count: count + 1, sum: sum + total }),
  result: (totals, { key, start, emit }) => emit({ shop: key, start, ...totals }),
})`

export function plainLoop(count: number) {
  const sales = Array.from({ length: count }, (_, n) => saleOf(n, SHOPS))
  const totals = new Map<number, number>()
  const sums = new Map<string, { shop: number; start: number; count: number; sum: number }>()
  const tallies = []
  for (const { n, shop, amount, at } of sales) {
    const total = (totals.get(shop) ?? 0) + amount
    totals.set(shop, total)
    tallies.push({ n, shop, total })
    const start = at - (at % WINDOW_MS)
    const window = sums.get(`${shop} ${start}`) ?? { shop, start, count: 0, sum: 0 }
    sums.set(`${shop} ${start}`, { shop, start, count: window.count + 1, sum: window.sum + total })
  }
  return { sales, tallies, sums: [...sums.values()] }
}
