import { setTimeout as sleep } from 'node:timers/promises'
import { defineModule } from 'watershed-streams'
import { orders, payments } from './streams.js'

/** Stands in for a slow call to a payment service. One instance cannot keep up with a rush, so more are started. */
export const charge = defineModule({
  name: 'charge',
  input: orders,
  output: payments,
  instances: { min: 1, max: 4 },
  async process(order, { emit }) {
    await sleep(7)
    emit(order)
  },
})
