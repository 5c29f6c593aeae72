// Hot items: every two seconds, the auctions with the most bids in the last ten.
import { defineWindow } from 'watershed-streams'

export { readTimed, save } from './files.js'

export const count = defineWindow({
  name: 'count',
  input: { stream: 'events', filter: { type: 'bid' }, key: 'auction', select: [] },
  output: 'counts',
  window: { size: '10s', every: '2s' },
  initial: () => 0,
  add: (bids) => bids + 1,
  merge: (a, b) => a + b,
  result: (bids, { key, emit }) => emit({ auction: key, bids }),
})

// A count's time is the last moment of its window, so those of one window meet here.
export const hottest = defineWindow({
  name: 'hottest',
  input: 'counts',
  output: 'results',
  window: { size: '2s' },
  initial: () => ({ bids: 0, auctions: [] as number[] }),
  add(most, { auction, bids }) {
    if (bids > most.bids) return { bids, auctions: [auction] }
    if (bids === most.bids) most.auctions.push(auction)
    return most
  },
  result({ bids, auctions }, { end, emit }) {
    for (const auction of auctions) emit({ auction, bids, end })
  },
})
