// User sessions: how many bids does each bidder make before a pause of ten seconds?
import { defineWindow } from 'watershed-streams'

export { readTimed, save } from './files.js'

export const sessions = defineWindow({
  name: 'sessions',
  input: { stream: 'events', filter: { type: 'bid' }, key: 'bidder', select: [] },
  output: 'results',
  window: { gap: '10s' },
  initial: () => 0,
  add: (bids) => bids + 1,
  merge: (a, b) => a + b,
  result: (bids, { key, start, end, emit }) => emit({ bidder: key, bids, start, end }),
})
