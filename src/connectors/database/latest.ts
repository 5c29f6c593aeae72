export interface Change {
  /** Equal only if the keys are. Undefined for an insert. */
  key: string | undefined
  fields: readonly string[]
}

/** Leaves out each change whose fields are all set again by later ones of its key. The rest keep their order. */
export function latestOf<Each extends Change>(changes: Each[]): Each[] {
  if (changes[0]?.key === undefined) return changes
  const setLater = new Map<string | undefined, readonly string[]>()
  const kept: Each[] = []
  for (const change of changes.toReversed()) {
    const later = setLater.get(change.key)
    const own = later ? change.fields.filter((field) => !later.includes(field)) : change.fields
    if (own.length === 0) continue
    setLater.set(change.key, later ? [...later, ...own] : own)
    kept.push(change)
  }
  return kept.reverse()
}
