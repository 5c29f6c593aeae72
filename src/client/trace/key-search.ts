import { type TimeReader, timeReaderFor } from '../../define/event-time.js'
import { inputsOf } from '../../define/input.js'
import type { Runnable } from '../../define/registry.js'
import { compileFilter } from '../../filter/compile.js'
import { Delivery, type OpenInput } from '../../instance/input/delivery.js'
import { NO_SLOT } from '../../instance/input/row-keys.js'
import { loadDefinitions, streamIn } from '../../instance/load.js'
import type { ModuleSpec } from '../../model/catalog.js'
import type { Entry } from '../../model/log.js'
import { Batch } from '../../records/batch/reader.js'
import { idOf, type KeyId } from '../../records/key.js'
import { type Trigger, type Wanted, wantedFor } from './wanted.js'

export interface SearchOrder {
  spec: ModuleSpec
  trigger: Trigger
  /** Linked bundles: the module's, and for each input the one that gives event time to outside writes. */
  code: string
  timeCode: (string | null)[]
}

/** Picks the rows that belong to a result, by the module's own filters and keys. It runs users' code. */
export class KeySearch {
  private constructor(
    readonly wanted: Wanted,
    private readonly inputs: OpenInput[],
    private readonly key: KeyId,
  ) {}

  static async open({ spec, trigger, code, timeCode }: SearchOrder): Promise<KeySearch> {
    const definitions = await loadDefinitions(code)
    const definition = definitions.find((each) => each.kind !== 'stream' && each.name === spec.name) as Runnable
    const inputs = inputsOf(definition).map(async (options, index): Promise<OpenInput> => {
      const { id, stream } = spec.inputs[index]!
      return {
        spec: spec.inputs[index]!,
        index,
        defined: index,
        id,
        stream,
        options,
        filter: options.filter && compileFilter(options.filter),
        origin: { kind: 'record', stream },
        batchOrigin: { kind: 'record', stream, batch: true },
        readTime: await timeReaderIn(timeCode[index], stream),
      }
    })
    return new KeySearch(wantedFor(definition, trigger), await Promise.all(inputs), idOf(trigger.key))
  }

  rowsOf(index: number, entry: Entry): number[] {
    const input = this.inputs[index]!
    const { from, to } = this.wanted
    const inTime = (time = Number.NaN): boolean =>
      Number.isNaN(time) ? entry.storedAt >= from && entry.storedAt < to : time >= from && time < to
    // Times are far cheaper to read than keys.
    if (Batch.of(input.stream, entry).times?.some(inTime) === false) return []
    const { rows, keys, times } = new Delivery(input, entry, 0, new Float64Array(0))
    return [...rows].filter((row) => {
      const code = keys?.codes[row] ?? 0
      const isOfKey = keys === undefined || (keys.slots[code] !== NO_SLOT && sameKey(keys.ids[code]!, this.key))
      return isOfKey && inTime(times?.[row])
    })
  }
}

/** As a Map compares them. */
function sameKey(a: KeyId, b: KeyId): boolean {
  return a === b || Object.is(a, b)
}

async function timeReaderIn(code: string | null | undefined, stream: string): Promise<TimeReader | undefined> {
  const time = code ? streamIn(await loadDefinitions(code), stream)?.time : undefined
  return time === undefined ? undefined : timeReaderFor(time)
}
