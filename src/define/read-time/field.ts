import type { AnyRecord } from '../../records/record.js'

/** Reads a dotted path through own properties. A field whose name holds the dots comes first. */
export function fieldReader(path: string): (record: AnyRecord) => unknown {
  if (!path.includes('.') && !(path in Object.prototype)) return (record) => record[path]
  const names = path.split('.')
  return (record) => {
    if (Object.hasOwn(record, path)) return record[path]
    let value: unknown = record
    for (const name of names) {
      if (typeof value !== 'object' || value === null || !Object.hasOwn(value, name)) return undefined
      value = (value as AnyRecord)[name]
    }
    return value
  }
}

/** The one name that is `wanted`, or else differs from it only in letter case. */
export function nameInAnyCase(wanted: string, names: readonly string[]): string | undefined {
  if (names.includes(wanted)) return wanted
  const alike = names.filter((name) => name.toLowerCase() === wanted.toLowerCase())
  return alike.length === 1 ? alike[0] : undefined
}
