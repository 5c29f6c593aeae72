import type { Head } from '../model/log.js'
import type { ModuleRuntime } from '../model/placement.js'
import type { View } from './store.js'

export function runtimeOf(view: View, module: string): ModuleRuntime | undefined {
  return view.modules.find((each) => each.name === module)
}

/** An empty one for a stream that the store has not heard of. */
export function headOf(view: View, stream: string): Head {
  const empty = {
    seq: 0,
    offset: 0,
    firstSeq: 0,
    firstOffset: 0,
    bytes: 0,
    ended: false,
    storedAt: null,
    watermark: null,
  }
  return view.heads.find((head) => head.stream === stream) ?? { stream, ...empty, producers: [], outside: null }
}
