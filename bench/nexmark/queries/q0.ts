// Pass through: every bid, as it is.
import { fileSink } from 'watershed-streams'

export { read } from './files.js'

export const save = fileSink({
  name: 'save',
  args: { output: 'results.ndjson' },
  input: { stream: 'events', filter: { type: 'bid' }, select: ['auction', 'bidder', 'price', 'time', 'extra'] },
  path: (args) => args.output,
})
