import { setTimeout as sleep } from 'node:timers/promises'
import { defineSource } from 'watershed-streams'
import { type Order, orders } from './streams.js'

const CITIES = ['Lagos', 'Lima', 'Lisbon', 'Osaka', 'Oslo']
const PRODUCTS = [
  { product: 'coffee', cents: 350 },
  { product: 'tea', cents: 280 },
  { product: 'bagel', cents: 420 },
  { product: 'soup', cents: 690 },
  { product: 'cake', cents: 2400 },
]

/** Favours the start of the list. */
const pick = <T>(list: T[]): T => list[Math.floor(Math.random() ** 2 * list.length)] as T

/** Makes up orders: from 20 to 180 a second, with a rush each minute. Put your own data in its place. */
export const shop = defineSource({
  name: 'shop',
  output: orders,
  time: 'at',
  lateness: '1s',
  // After a restart, `position` is the last one that was stored, so no id is skipped or used twice.
  async *read({ position = 0, signal }) {
    for (let id: number = position; !signal.aborted; await sleep(50)) {
      const count = Math.round(5 + 4 * Math.sin((2 * Math.PI * Date.now()) / 60_000))
      const order = (): Order => ({ id: ++id, at: new Date(), city: pick(CITIES), ...pick(PRODUCTS) })
      yield { records: Array.from({ length: count }, order), position: id }
    }
  },
})
