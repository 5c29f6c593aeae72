// Local item suggestion: who in Oregon, Idaho or California sells in category 10, and in which auctions?
import { defineJoin } from 'watershed-streams'

export { read, save } from './files.js'

export const suggest = defineJoin({
  name: 'suggest',
  left: {
    stream: 'events',
    filter: { type: 'person', state: { $in: ['OR', 'ID', 'CA'] } },
    key: 'id',
    select: ['name', 'city', 'state'],
  },
  right: { stream: 'events', filter: { type: 'auction', category: 10 }, key: 'seller', select: ['id'] },
  within: 'forever',
  output: 'results',
  match: ({ name, city, state }, auction, { emit }) => emit({ name, city, state, auction: auction.id }),
})
