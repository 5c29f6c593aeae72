import { defineModule, defineWindow } from 'watershed-streams'
import { milestones, payments, takings } from './streams.js'

/** Keeps a total for each product, and tells of every tenth sale. Change something here, and save. */
export const tally = defineModule({
  name: 'tally',
  input: { stream: payments, key: 'product' },
  output: milestones,
  state: () => ({ sold: 0, cents: 0 }),
  process({ product, cents }, { state, emit }) {
    state.sold += 1
    state.cents += cents
    if (state.sold % 10 === 0) emit({ product, ...state })
  },
})

/** Sums each city's payments over five seconds, by the time of the order. */
export const byCity = defineWindow({
  name: 'by-city',
  input: { stream: payments, key: 'city' },
  output: takings,
  window: { size: '5s' },
  initial: () => ({ orders: 0, cents: 0 }),
  add: (total, { cents }) => ({ orders: total.orders + 1, cents: total.cents + cents }),
  result: (total, { key, start, emit }) => emit({ city: key, from: new Date(start), ...total }),
})
