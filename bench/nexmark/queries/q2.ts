// Selection: the bids on one auction in 123.
import { fileSink } from 'watershed-streams'

export { read } from './files.js'

export const save = fileSink({
  name: 'save',
  args: { output: 'results.ndjson' },
  input: { stream: 'events', filter: { type: 'bid', auction: { $mod: [123, 0] } }, select: ['auction', 'price'] },
  path: (args) => args.output,
})
