import { parseIsoTime } from '../../define/time.js'
import type { Args } from '../../define/types.js'
import { didYouMean, UsageError } from '../../model/errors.js'
import { parse, stringify } from '../../records/text.js'
import { storedCopyOf } from '../../records/value.js'

/** A module's defaults, overridden. Text, as from the command line, takes the type of the default. */
export function argsFor(module: string, defaults: Args, given: Args): Args {
  const overrides = Object.entries(given).flatMap(([name, value]) => {
    if (value === undefined) return []
    const model = Object.hasOwn(defaults, name) ? defaults[name] : undefined
    if (typeof value !== 'string' || typeof model === 'string' || model === undefined || model === null) {
      return [[name, value]]
    }
    const { expected, converted } = convert(value.trim(), model)
    if (converted !== undefined) return [[name, converted]]
    throw new UsageError(`The argument "${name}" of module "${module}" must be ${expected}, but is "${value}".`)
  })
  return { ...defaults, ...Object.fromEntries(overrides) }
}

export function argsText(module: string, args: Args): string {
  try {
    return stringify(storedCopyOf(args))
  } catch (error) {
    throw new UsageError(`The arguments of module "${module}" are stored as a record: ${(error as Error).message}`)
  }
}

function convert(text: string, model: unknown): { expected: string; converted: unknown } {
  if (typeof model === 'number') {
    return { expected: 'a number', converted: text === '' || Number.isNaN(Number(text)) ? undefined : Number(text) }
  }
  if (typeof model === 'bigint')
    return { expected: 'an integer', converted: /^-?\d+$/.test(text) ? BigInt(text) : undefined }
  if (typeof model === 'boolean') {
    return { expected: 'true or false', converted: /^(true|false)$/i.test(text) ? /^t/i.test(text) : undefined }
  }
  if (model instanceof Date) {
    const time = parseIsoTime(text)
    return { expected: 'an ISO 8601 date', converted: Number.isNaN(time) ? undefined : new Date(time) }
  }
  const expected = Array.isArray(model) ? 'a JSON array' : 'a JSON object'
  try {
    const value = parse(text)
    const fits = typeof value === 'object' && value !== null && Array.isArray(value) === Array.isArray(model)
    return { expected, converted: fits ? value : undefined }
  } catch {
    return { expected, converted: undefined }
  }
}

/** An argument needs no default, but one that the code never names, and that is nearly one with a default, is a slip. */
export function refuseMisspeltArgs(given: Args, declared: string[], bundles: string[]): void {
  const words = new Set(bundles.flatMap((text) => text.slice(0, text.lastIndexOf('//#')).match(/[\w$]+/g) ?? []))
  for (const name of Object.keys(given)) {
    const hint = declared.includes(name) || words.has(name) ? '' : didYouMean(name, declared)
    if (hint) throw new UsageError(`No module has the argument "${name}".${hint}`)
  }
}
