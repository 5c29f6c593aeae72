// Module files for the command to run.
const IMPORTS =
  "import { defineModule, defineSource, defineStream, defineWindow, fileSource } from 'watershed-streams'\n"

export const MULTIPLY = `${IMPORTS}
export const read = fileSource({ name: 'read', path: 'numbers.ndjson', output: 'numbers' })
export const multiply = defineModule({
  name: 'multiply', input: 'numbers', output: 'products', args: { by: 2, plus: 0 },
  process({ n }, { args, emit }) {
    if (n < 0) throw new RangeError(n + ' is negative')
    emit({ product: n * args.by + args.plus })
  },
})`

export const COUNT = `${IMPORTS}
export const count = defineModule({
  name: 'count', input: { stream: 'words', key: 'word' }, output: 'counts', state: () => ({ count: 0 }),
  process({ word }, { state, emit }) { emit({ word, count: ++state.count }) },
})`

export const ENDLESS = `${IMPORTS}
export const tick = defineSource({
  name: 'tick', output: 'ticks',
  async *read({ position = 0 }) {
    for (let tick = position; ; tick++) {
      yield { records: [{ tick }], position: tick + 1 }
      await new Promise((resolve) => setTimeout(resolve, 10))
    }
  },
})`

export const MISSPELT = `${IMPORTS}
export const wrong = defineModule({ name: 'wrong', input: 'words', ouput: 'counts', process() {} })`

/** Runs `greed` for the word "all". */
export const hoarding = (greed: string): string => `${IMPORTS}
export const hoard = defineModule({
  name: 'hoard', input: 'words', output: 'kept',
  process(record, { emit }) {
    if (record.word === 'all') { globalThis.hoard = (() => { ${greed} })() }
    emit(record)
  },
})`

/** Fails on every number while the file "down" exists. */
export const fragile = (options: string): string => `${IMPORTS}
import { existsSync } from 'node:fs'
export const send = defineModule({
  name: 'send', input: 'numbers', output: 'sent', ${options}
  process(record, { emit }) {
    if (existsSync('down')) throw new Error('The service is down.')
    emit(record)
  },
})`

export const PER_MINUTE = `${IMPORTS}
export const read = fileSource({ name: 'read', path: 'visits.ndjson', output: 'visits', time: 'at', lateness: 0 })
export const count = defineWindow({
  name: 'count', input: 'visits', output: 'counts', window: { size: '1m' },
  initial: () => 0, add: (count) => count + 1, result: (count, { emit }) => emit({ count }),
})`

export const copying = (streamOptions: string): string => `${IMPORTS}
export const copy = defineModule({
  name: 'copy', input: defineStream({ name: 'numbers', ${streamOptions} }), output: 'copies',
  process: (record, { emit }) => emit(record),
})`
