import type { Watershed } from 'watershed-streams'

export type Order = {
  id: string
  placedAt: Date
  customer: string
  shop: string
  product: string
  quantity: number
  cents: number
  paid: boolean
}

export const FIRST_PLACED_AT = Date.UTC(2024, 0, 1)
export const MS_PER_ORDER = 20
export const CENTS_MAX = 50_000
const ORDERS_PER_WRITE = 10_000

/** A whole number below a bound, the same for each order and field every time. */
function drawn(index: number, field: number, bound: number): number {
  let hash = Math.imul(index * 8 + field, 0x9e3779b1)
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return ((hash ^ (hash >>> 16)) >>> 0) % bound
}

export function orderAt(index: number): Order {
  return {
    id: `order-${100_000_000 + index}`,
    placedAt: new Date(FIRST_PLACED_AT + index * MS_PER_ORDER + drawn(index, 0, MS_PER_ORDER)),
    customer: `user${drawn(index, 1, 100_000)}`,
    shop: `shop-${drawn(index, 2, 100)}`,
    product: `sku-${10_000 + drawn(index, 3, 5000)}`,
    quantity: 1 + drawn(index, 4, 5),
    cents: 1 + drawn(index, 5, CENTS_MAX),
    paid: drawn(index, 6, 10) > 0,
  }
}

export function* ordersBetween(first: number, end: number): Generator<Order> {
  for (let index = first; index < end; index++) yield orderAt(index)
}

export async function writeOrders(watershed: Watershed, count: number): Promise<void> {
  console.error(`Writing ${count.toLocaleString('en')} orders`)
  for (let first = 0; first < count; first += ORDERS_PER_WRITE)
    await watershed.write('orders', ordersBetween(first, Math.min(count, first + ORDERS_PER_WRITE)))
}
