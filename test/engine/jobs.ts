/** Module code that several topics use. */

export const COPY = `export const copy = defineModule({
  name: 'copy', input: 'in', output: 'out', process(record, { emit }) { emit(record) },
})`

/** Numbers each record within its key, so that a lost, doubled or overtaken record shows in the output. */
export const counter = (options = ''): string => `export const count = defineModule({
  name: 'count', input: { stream: 'in', key: 'key' }, output: 'out', state: () => ({ count: 0 }),
  process({ key, n }, { state, emit }) { emit({ key, n, count: ++state.count }) }, ${options}
})`

export const keyed = (count: number, keys: number, first = 0): { key: string; n: number }[] =>
  Array.from({ length: count }, (_, index) => ({ key: `k${(first + index) % keys}`, n: first + index }))

/** What `counter` gives for `keyed(count, keys)`, as each key's lines in order. */
export function countedByKey(count: number, keys: number): Record<string, string> {
  return byKey(keyed(count, keys).map(({ key, n }) => ({ key, n, count: Math.floor(n / keys) + 1 })))
}

export function byKey(records: Record<string, unknown>[]): Record<string, string> {
  const lines: Record<string, string> = {}
  for (const { key, n, count } of records) lines[key as string] = `${lines[key as string] ?? ''} ${n}:${count}`
  return lines
}
