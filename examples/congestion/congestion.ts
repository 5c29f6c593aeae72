import { fileURLToPath } from 'node:url'
import { defineModule, defineStream, defineWindow, fileSource } from 'watershed-streams'

interface Report {
  /** In seconds. */
  time: number
  speed: number
  highway: number
  direction: number
  /** In feet along the highway. */
  position: number
}

interface SegmentSpeed {
  highway: number
  direction: number
  segment: number
  minute: Date
  reports: number
  meanSpeed: number
}

const SEGMENT_FEET = 5280

const reports = defineStream<Report>({ name: 'reports' })
const speeds = defineStream<SegmentSpeed>({ name: 'speeds' })

export const read = fileSource({
  name: 'read-reports',
  args: { input: fileURLToPath(new URL('reports.csv', import.meta.url)) },
  path: (args) => args.input,
  output: reports,
  time: { field: 'time', unit: 's' },
})

export const average = defineWindow({
  name: 'average',
  input: {
    stream: reports,
    key: ({ highway, direction, position }) => [highway, direction, Math.floor(position / SEGMENT_FEET)],
  },
  output: speeds,
  window: { size: '1m' },
  initial: () => ({ reports: 0, sum: 0 }),
  add: ({ reports, sum }, { speed }) => ({ reports: reports + 1, sum: sum + speed }),
  result({ reports, sum }, { key: [highway, direction, segment], start, emit }) {
    emit({ highway, direction, segment, minute: new Date(start), reports, meanSpeed: sum / reports })
  },
})

export const alert = defineModule({
  name: 'alert',
  args: { threshold: 40 },
  input: speeds,
  output: 'alerts',
  process(segment, { args, emit }) {
    if (segment.meanSpeed < args.threshold) emit(segment)
  },
})
