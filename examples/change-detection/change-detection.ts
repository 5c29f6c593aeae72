import { fileURLToPath } from 'node:url'
import { defineModule, defineStream, fileSource } from 'watershed-streams'
import { samplesNeeded, sstScore } from './sst.js'

interface Reading {
  /** A file of one series needs none. */
  sensor?: string
  timestamp: Date
  value: number
}

export interface Score extends Required<Reading> {
  score: number
}

const readings = defineStream<Reading>({ name: 'readings' })
const scores = defineStream<Score>({ name: 'scores' })

export const read = fileSource({
  name: 'read-readings',
  args: { input: fileURLToPath(new URL('readings.csv', import.meta.url)) },
  path: (args) => args.input,
  types: { timestamp: 'date', value: 'number' },
  output: readings,
})

export const score = defineModule({
  name: 'score',
  args: { w: 20, n: 20, g: 10, r: 5 },
  input: { stream: readings, key: ({ sensor }) => sensor ?? 'sensor' },
  output: scores,
  instances: 2,
  state: () => ({ samples: [] as number[] }),
  process({ timestamp, value }, { key, state, args: { w, n, g, r }, emit }) {
    if (!Number.isFinite(value)) throw new Error('The reading has no value.')
    const options = { w, n, g, r }
    state.samples = [...state.samples, value].slice(-samplesNeeded(options))
    if (state.samples.length < samplesNeeded(options)) return
    emit({ sensor: key, timestamp, value, score: sstScore(state.samples, options) })
  },
})
