import { setTimeout as sleep } from 'node:timers/promises'
import { defineSource, defineStream, defineWindow } from 'watershed-streams'

const SHOPS = 24
const ORDERS_AT_ONCE = 48

const orders = defineStream<{ shop: string; cents: number }>({ name: 'orders' })

export const order = defineSource({
  name: 'order',
  output: orders,
  time: 'stored',
  lateness: 0,
  async *read({ position = 0 }) {
    for (let first: number = position; ; first += ORDERS_AT_ONCE) {
      const records = Array.from({ length: ORDERS_AT_ONCE }, (_, index) => ({
        shop: `shop-${index % SHOPS}`,
        cents: 100 + (((first + index) * 7919) % 5000),
      }))
      yield { records, position: first + ORDERS_AT_ONCE }
      await sleep(100)
    }
  },
})

export const total = defineWindow({
  name: 'total',
  input: { stream: orders, key: 'shop' },
  output: 'totals',
  instances: 'per-host',
  window: { size: '2s' },
  initial: () => ({ orders: 0, cents: 0 }),
  add: (sum, { cents }) => ({ orders: sum.orders + 1, cents: sum.cents + cents }),
  result: (sum, { key, start, emit }) => emit({ shop: key, from: new Date(start), ...sum }),
})
