import { defineWorkflow } from 'watershed-streams'
import { extremes, load, meanRatio, medians, moments, ratio, verdict } from './activities.js'
import { SAMPLE, traceAt } from './trace.js'

const REQUESTS = ['cpu_request', 'memory_request']
const NEEDED = ['event_type', ...REQUESTS]

export default defineWorkflow({
  name: 'cluster-trace',
  args: { input: SAMPLE },
  collections: ({ input }) => ({ trace: traceAt(input), events: { temporary: true } }),
  activities: {
    A: { input: 'trace', output: 'events', select: NEEDED, each: load },
    B: { input: 'events', output: 'medians', select: REQUESTS, all: medians },
    C: { input: 'events', output: 'extremes', select: REQUESTS, all: extremes },
    D: { input: 'events', output: 'moments', select: REQUESTS, all: moments },
    E: { input: 'events', uses: ['medians', 'extremes', 'moments'], output: 'ratios', select: NEEDED, each: ratio },
    F: { input: 'ratios', output: 'means', select: ['ratio'], groupBy: ['event_type'], group: meanRatio },
    G: { input: 'means', output: 'verdict', all: verdict },
  },
})
