// Checked by the compiler, never run.
import { expectTypeOf } from 'vitest'
import { defineJoin, defineModule, defineSource, defineStream, defineWindow } from 'watershed-streams'

interface Order {
  id: number
  amount: number
  placed: { at: Date }
}

interface Payment {
  orderId: number
  paid: number
}

const orders = defineStream<Order>({ name: 'orders', time: 'placed.at', lateness: '1m' })
const payments = defineStream<Payment>({ name: 'payments', time: 'stored' })
const sums = defineStream<{ start: number; sum: number }>({ name: 'sums' })

defineStream<Order>({ name: 's', time: (order) => order.placed.at })
defineStream<Order>({ name: 's', time: { field: 'id', unit: 's' } })
defineStream({ name: 's', time: 'any.path' })
// @ts-expect-error: no such field
defineStream<Order>({ name: 's', time: 'placed.on' })
// @ts-expect-error: no such unit
defineStream<Order>({ name: 's', time: { field: 'id', unit: 'days' } })
// @ts-expect-error: not a time
defineStream<Order>({ name: 's', time: (order) => order.placed })

defineSource({ name: 's', output: orders, time: (order) => order.placed.at, async *read() {} })
// @ts-expect-error: no such field
defineSource({ name: 's', output: orders, time: 'at', async *read() {} })

defineModule({ name: 'm', input: orders, output: sums, time: 'start', process() {} })
defineModule({ name: 'm', input: orders, output: sums, time: ({ start }) => start, process() {} })
// @ts-expect-error: a module's time is read from its output
defineModule({ name: 'm', input: orders, output: sums, time: 'placed.at', process() {} })

defineWindow({
  name: 'sums',
  input: { stream: orders, key: (order) => expectTypeOf(order).toEqualTypeOf<Order>() },
  output: sums,
  window: { gap: '1m' },
  initial: () => ({ sum: 0 }),
  add(total, order) {
    expectTypeOf(order).toEqualTypeOf<Order>()
    return { sum: total.sum + order.amount }
  },
  merge: (a, b) => ({ sum: a.sum + b.sum }),
  result(total, { start, emit }) {
    expectTypeOf(total).toEqualTypeOf<{ sum: number }>()
    emit({ start, sum: total.sum })
    // @ts-expect-error: a sum is missing
    emit({ start })
  },
})

const counting = { name: 'w', initial: () => 0, add: (count: number) => count + 1, result() {} }
defineWindow({ ...counting, input: 'any', window: { count: 5, every: 2 } })
defineWindow({
  ...counting,
  input: [orders, payments],
  window: { size: '1m' },
  add: (owed, record, { isFrom }) => owed + (isFrom(orders, record) ? record.amount : -record.paid),
})
// @ts-expect-error: add must return the total
defineWindow({ ...counting, input: 'any', window: { size: '1m' }, add() {} })
// @ts-expect-error: no such window
defineWindow({ ...counting, input: 'any', window: { every: '1m' } })
// @ts-expect-error: no such field
defineWindow({ ...counting, input: { stream: orders, key: 'orderId' }, window: { size: '1m' } })

defineJoin({
  name: 'paid',
  left: { stream: orders, key: 'id', select: ['id'] },
  right: { stream: payments, key: (payment) => expectTypeOf(payment).toEqualTypeOf<Payment>() },
  within: '15m',
  output: sums,
  match(order, payment, { emit }) {
    expectTypeOf(order).toEqualTypeOf<{ id: number }>()
    expectTypeOf(payment).toEqualTypeOf<Payment>()
    // @ts-expect-error: not a sum
    emit(payment)
  },
  unmatched: (order) => expectTypeOf(order).toEqualTypeOf<{ id: number }>(),
})

defineJoin({
  name: 'j',
  // @ts-expect-error: a field of the other side
  left: { stream: orders, key: 'orderId' },
  right: { stream: payments, key: 'orderId' },
  within: 1,
  match() {},
})

defineModule({
  name: 'batches',
  input: orders,
  output: sums,
  batch: { size: 10, wait: '1s' },
  processBatch(records, { emit }) {
    expectTypeOf(records).toEqualTypeOf<Order[]>()
    // @ts-expect-error: not a sum
    emit(records[0]!)
  },
})

defineModule({
  name: 'migrates',
  input: { stream: orders, key: 'id' },
  state: () => ({ count: 0 }),
  version: 2,
  migrate: (state, from) => ({ count: state.n + from }),
  process: (_, { setTimer }) => setTimer(new Date(), { clock: 'wall' }),
  onTimer(time, { state }) {
    expectTypeOf(time).toBeNumber()
    expectTypeOf(state).toEqualTypeOf<{ count: number }>()
  },
})

defineModule({
  name: 'm',
  input: orders,
  state: () => ({ count: 0 }),
  version: 2,
  // @ts-expect-error: a migration gives the new state
  migrate: () => ({ n: 0 }),
  process() {},
})
