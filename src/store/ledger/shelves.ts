// Where items lie, and what their notes say. Part of the stored format.
import { createHash } from 'node:crypto'
import type { EntryKind, Outline } from '../../model/log.js'
import { ALL_SLOTS, SLOT_COUNT, type Slot } from '../../model/slots.js'
import type { Range } from '../backend.js'
import type { Log, State } from './tables.js'

/** Each item lists spans that are no longer used, and notes since when. */
export const GARBAGE_SHELF = 'garbage'

export type EntryNote = [
  kind: EntryKind,
  offset: number,
  storedAt: number,
  watermark: number | null,
  bytesBefore: number,
  outline?: Outline,
]
export type KeyNote = [digest: string, offset: number, count: number, storedAt: number]
export type DeltaNote = [stateVersion: number, slots: string]

export class Shelves {
  constructor(readonly prefix: string) {}

  /** Code, and instances' own values. */
  value(place: number): Range {
    return { shelf: `${this.prefix}values`, from: place, to: place + 1 }
  }

  allOf({ id }: Log | State): string {
    return `${this.prefix}${id}/`
  }

  entries(log: Log, from = log.firstSeq, to = log.seq): Range {
    return { shelf: `${this.allOf(log)}entries`, from, to }
  }

  /** Idempotency keys in the order they came. With a digest: just that key, at the same place. */
  keys(log: Log, digest = 'all'): Range {
    return { shelf: `${this.allOf(log)}keys/${digest}`, from: log.keys.first, to: log.keys.next }
  }

  snapshots(state: State, from: number, chunks: number): Range {
    return { shelf: `${this.allOf(state)}snapshots`, from, to: from + chunks }
  }

  deltas(state: State, chain: number, from: number, to: number): Range {
    return { shelf: `${this.allOf(state)}deltas/${chain}`, from, to }
  }
}

export function digestOf(text: string): string {
  // JSON keeps lone surrogates apart, which UTF-8 would not.
  return createHash('sha256').update(JSON.stringify(text)).digest('hex').slice(0, 32)
}

/** A bit for each slot, lowest first, in base64. */
export function packSlots(slots: readonly Slot[]): string {
  const bits = Buffer.alloc(SLOT_COUNT / 8)
  for (const slot of slots) bits[slot >> 3]! |= 1 << (slot & 7)
  return bits.toString('base64')
}

export function unpackSlots(packed: string): Slot[] {
  const bits = Buffer.from(packed, 'base64')
  return ALL_SLOTS.filter((slot) => bits[slot >> 3]! & (1 << (slot & 7)))
}
