// Where every query begins and ends.
import { fileSink, fileSource } from 'watershed-streams'

const source = {
  name: 'read',
  args: { input: 'events.ndjson' },
  path: (args: Record<string, string>) => args.input!,
  output: 'events',
}

export const read = fileSource(source)
export const readTimed = fileSource({ ...source, time: 'time', lateness: 0 })

export const save = fileSink({
  name: 'save',
  args: { output: 'results.ndjson' },
  input: 'results',
  path: (args) => args.output,
})
