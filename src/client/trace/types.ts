import type { LooseRecord } from '../../records/record.js'

/** What made a record. A `key` is null in a module that has none. */
export type TraceOrigin =
  | { kind: 'record'; stream: string; offset: number }
  | { kind: 'announcement'; stream: string }
  /** With a file and a line, if the source gives them. */
  | { kind: 'source'; file?: string; line?: number }
  /** A session's start is not stored. */
  | { kind: 'window'; key: unknown; start?: Date; end: Date }
  | { kind: 'timer'; key: unknown; time: Date }
  | { kind: 'end'; key: unknown }
  | { kind: 'outside' }

export interface TraceStep {
  stream: string
  /** Null for an announcement, which takes none. */
  offset: number | null
  /** Event time, if the record has one. */
  time: Date | null
  storedAt: Date
  /** The module that wrote it; null for a write from outside. */
  producer: string | null
  record: LooseRecord
  origin: TraceOrigin
  /** Why the trail ends here; or how the next step was chosen, where no one record was the cause. */
  note?: string
}
