import { ALL_SLOTS, SLOT_COUNT, type Slot } from '../../../model/slots.js'

/** A bit for each slot, lowest first. Part of the stored format. */
export type SlotSet = Uint8Array

export function slotSetOf(slots: readonly Slot[]): SlotSet {
  const set = new Uint8Array(SLOT_COUNT / 8)
  for (const slot of slots) set[slot >> 3]! |= 1 << (slot & 7)
  return set
}

export function slotsIn(set: SlotSet): Slot[] {
  return ALL_SLOTS.filter((slot) => set[slot >> 3]! & (1 << (slot & 7)))
}

export function intersection(a: SlotSet, b: SlotSet): SlotSet {
  return a.map((bits, index) => bits & b[index]!)
}

export function difference(a: SlotSet, b: SlotSet): SlotSet {
  return a.map((bits, index) => bits & ~b[index]!)
}

export function isEmpty(set: SlotSet): boolean {
  return set.every((bits) => bits === 0)
}
