/** Part of the stored format. */
export const SLOT_COUNT = 256

export type Slot = number

export const ALL_SLOTS: readonly Slot[] = Array.from({ length: SLOT_COUNT }, (_, slot) => slot)

/** Unkeyed records are dealt by their place in the log, so even one batch of slow records spreads. */
export function slotOfOffset(offset: number): Slot {
  return offset & (SLOT_COUNT - 1)
}
