import { existsSync } from 'node:fs'
import type { WorkflowResult, WorkflowRunOptions } from '../../dist/client/workflows/types.js'
import { compareValues } from '../../dist/filter/order.js'
import type { Watershed } from '../../dist/index.js'
import type { Ordering } from '../../dist/model/collection.js'
import type { LooseRecord } from '../../dist/records/record.js'
import { openStore } from '../../dist/store/open.js'
import { groupBy, type Lab } from '../engine/kit.js'

/**
 * Writes the workflow "flow", whose options start on line 3. Beside what `Lab.modules` gives, it has `note(name, value)`,
 * which adds a line to a file, `has(name)`, and `hold(name, signal)`, a gate that also opens when the replica must stop.
 */
export function flow(lab: Lab, options: string): string {
  const preamble = [
    "import { defineWorkflow } from 'watershed-streams'",
    "const note = (name, value) => fs.appendFileSync(here(name), JSON.stringify(value) + '\\n')",
    'const has = (name) => fs.existsSync(here(name))',
    'const hold = async (name, signal) => { while (!has(name) && !signal.aborted) await sleep(5) }',
  ]
  return lab.modules(`${preamble.join('; ')}; export default defineWorkflow({ name: 'flow',\n${options} })`, 'flow.ts')
}

/** The values in a file of JSON lines, which need not exist. */
export function linesOf(lab: Lab, name: string): LooseRecord[string][] {
  const lines = existsSync(lab.path(name)) ? lab.text(name).split('\n') : []
  return lines.slice(0, -1).map((line) => JSON.parse(line))
}

/** Runs a workflow, and gathers the objects of these collections, one after another. */
export async function printing(
  ws: Watershed,
  file: string,
  collections: string[],
  options: WorkflowRunOptions = {},
): Promise<WorkflowResult & { objects: LooseRecord[] }> {
  const objects: LooseRecord[] = []
  const onRecords = (some: LooseRecord[]): void => void objects.push(...some)
  return { ...(await ws.runWorkflow(file, { ...options, print: { collections, onRecords } })), objects }
}

export async function taskOf(ws: Watershed, task: string): Promise<WorkflowResult['tasks'][number] | undefined> {
  return (await ws.workflows())[0]?.tasks.find(({ name }) => name === task)
}

/** All that the store holds, with what the library hides. */
export async function heldIn(location: string): Promise<{ streams: string[]; modules: string[] }> {
  const store = await openStore(location)
  const { heads, catalog } = await store.view().finally(() => store.close())
  return { streams: heads.map(({ stream }) => stream).sort(), modules: catalog.modules.map(({ name }) => name) }
}

/** A minus sign stands for descending. */
export const by = (...fields: string[]): Ordering[] =>
  fields.map((name) => ({ field: name.replace(/^-/, ''), descending: name[0] === '-' }))

export const keyOf = (object: LooseRecord, order: Ordering[]): unknown[] =>
  order.map(({ field }) => (Object.hasOwn(object, field) ? object[field] : null))

export function plainSort<Row extends LooseRecord>(objects: Row[], order: Ordering[]): Row[] {
  return objects.toSorted((a, b) => {
    const [left, right] = [keyOf(a, order), keyOf(b, order)]
    return (
      order.map(({ descending }, at) => compareValues(left[at], right[at]) * (descending ? -1 : 1)).find(Boolean) ?? 0
    )
  })
}

/** For keys that JSON tells apart. */
export function plainGroups<Row extends LooseRecord>(objects: Row[], key: Ordering[], order: Ordering[] = []): Row[][] {
  return groupBy(plainSort(objects, [...key, ...order]), (object) => JSON.stringify(keyOf(object, key)))
}
