// Monitor new users: who has both joined and opened an auction in the same ten seconds?
import { defineWindow } from 'watershed-streams'

export { readTimed, save } from './files.js'

export const newSellers = defineWindow({
  name: 'new-sellers',
  input: [
    { stream: 'events', filter: { type: 'person' }, key: 'id', select: ['type', 'name'] },
    { stream: 'events', filter: { type: 'auction' }, key: 'seller', select: ['type'] },
  ],
  output: 'results',
  window: { size: '10s' },
  initial: () => ({ name: null as string | null, sells: false }),
  add: (seen, { type, name }) => (type === 'person' ? { ...seen, name } : { ...seen, sells: true }),
  result({ name, sells }, { key, start, emit }) {
    if (name !== null && sells) emit({ id: key, name, start })
  },
})
