import { inspect } from 'node:util'
import { type ErrorReport, reportOf } from '../../model/errors.js'
import type { AnyRecord } from '../../records/record.js'

const TEXT_LENGTH_MAX = 16_384
const ENGINE = new URL('../..', import.meta.url).href

/** The engine's own frames are left out, so that the first line of the stack is the user's. */
export function errorFor(thrown: unknown): ErrorReport {
  const { name, message, stack } = reportOf(thrown)
  const report = { name: name.slice(0, TEXT_LENGTH_MAX), message: message.slice(0, TEXT_LENGTH_MAX) }
  if (stack === undefined) return report
  const lines = stack.split('\n')
  const frames = lines.filter(
    (line) => /^\s+at /.test(line) && !line.includes(ENGINE) && !line.includes('node:internal'),
  )
  return { ...report, stack: [`${report.name}: ${report.message}`, ...frames].join('\n').slice(0, 2 * TEXT_LENGTH_MAX) }
}

/** For a letter that cannot itself be stored: whatever is not plainly storable is described in text. */
export function described(letter: AnyRecord): AnyRecord {
  const fields = Object.entries(letter).map(([name, value]) => {
    if (name === 'error' || typeof value === 'number') return [name, value]
    const text = typeof value === 'string' ? value : inspect(value, { depth: 4, maxStringLength: 1024 })
    return [name, text.slice(0, TEXT_LENGTH_MAX)]
  })
  return Object.fromEntries(fields)
}
