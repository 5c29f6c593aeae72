// Module files for the command to run.
const IMPORTS = "import { defineModule, defineSource, fileSource } from 'watershed-streams'\n"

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
