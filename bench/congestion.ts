import { defineWindow, fileSink, fileSource } from 'watershed-streams'

export const read = fileSource({
  name: 'read',
  args: { input: 'reports.ndjson' },
  path: (args) => args.input,
  output: 'reports',
  time: 'time',
  lateness: 0,
})

export const slow = defineWindow({
  name: 'slow',
  input: {
    stream: 'reports',
    key: ({ highway, direction, position }) => [highway, direction, Math.floor(position / 5280)],
    select: ['speed'],
  },
  output: 'congestion',
  window: { size: '1m' },
  initial: () => ({ reports: 0, sum: 0 }),
  add(total, { speed }) {
    total.reports++
    total.sum += speed
    return total
  },
  result({ reports, sum }, { key: [highway, direction, segment], start, emit }) {
    const meanSpeed = sum / reports
    if (meanSpeed < 40) emit({ highway, direction, segment, minute: start, reports, meanSpeed })
  },
})

export const save = fileSink({
  name: 'save',
  args: { output: 'congestion.ndjson' },
  input: 'congestion',
  path: (args) => args.output,
})
