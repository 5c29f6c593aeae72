import { ValueError } from '../model/errors.js'
import { limits } from '../model/limits.js'

const PATH_PARTS_SHOWN = 12

/** Carries a refusal up through the containers, each of which adds its part of the path. */
export class Refusal {
  readonly path: string[] = []

  constructor(readonly reason: string) {}

  static of(value: unknown, allowed: string): Refusal {
    return new Refusal(`is ${describe(value)}, which cannot be stored. Use ${allowed}.`)
  }

  static tooDeep(): Refusal {
    return new Refusal(`is nested more than ${limits.nestingMax} deep, or contains itself. Flatten it.`)
  }

  /** `root` is the name of the whole value, such as `record` or `state`. */
  toError(root: string): ValueError {
    const parts = this.path.toReversed()
    const shown = parts.slice(0, PATH_PARTS_SHOWN).join('') + (parts.length > PATH_PARTS_SHOWN ? '…' : '')
    return new ValueError(`${root}${shown} ${this.reason}`)
  }
}

export function fieldPart(name: string): string {
  return /^[A-Za-z_$][\w$]{0,60}$/.test(name) ? `.${name}` : `[${JSON.stringify(name.slice(0, 60))}]`
}

export function describe(value: unknown): string {
  if (value === undefined || value === null) return String(value)
  if (typeof value !== 'object') return `a ${typeof value}`
  if (Array.isArray(value)) return 'an array'
  if (value instanceof Date && Number.isNaN(value.getTime())) return 'an invalid Date'
  return `an instance of ${Object.getPrototypeOf(value)?.constructor?.name || 'a class'}`
}

export function recordTooLarge(): ValueError {
  const mebibytes = limits.recordBytesMax / 2 ** 20
  return new ValueError(`The record is larger than ${mebibytes} MiB. Split it, or store the bulk elsewhere.`)
}

export function notARecord(value: unknown): ValueError {
  return new ValueError(`A record must be a plain object, such as { value: 1 }, but this is ${describe(value)}.`)
}
