// Highest bid: the bids with the highest price in each ten seconds.
import { defineWindow } from 'watershed-streams'

export { readTimed, save } from './files.js'

export const highest = defineWindow({
  name: 'highest',
  input: { stream: 'events', filter: { type: 'bid' }, select: ['auction', 'bidder', 'price', 'time'] },
  output: 'results',
  window: { size: '10s' },
  initial: () => ({ price: 0, bids: [] as object[] }),
  add(top, bid) {
    if (bid.price > top.price) return { price: bid.price, bids: [bid] }
    if (bid.price === top.price) top.bids.push(bid)
    return top
  },
  result({ bids }, { emit }) {
    for (const bid of bids) emit(bid)
  },
})
