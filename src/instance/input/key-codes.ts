import { grown } from '../../records/batch/numbers.js'

export const UNKNOWN = -1
/** Past every 32-bit integer. */
const FIRST_ALIAS = 2 ** 32
// Differs in each thread, so that no input can be made to collide.
const SEED = (Math.random() * 2 ** 32) | 0

/**
 * The codes of one batch's keys, by their parts. It is asked for every record, and is tuned on bench/congestion.ts:
 * a Map for each part takes four times as long.
 */
export class KeyCodes {
  /** Each key as numbers: its code, how many parts it has, and the parts. The last is the one that was asked for. */
  private words = new Float64Array(64)
  private used = 0
  /** Two words a place: a hash, and where the key starts in `words`, plus one. */
  private table = new Int32Array(64)
  private keys = 0
  private hash = 0
  private place = 0
  /** Numbers for the parts that are not small integers. */
  private readonly aliases = new Map<unknown, number>()

  /** Follow `UNKNOWN` with `remember`. */
  find(parts: readonly unknown[]): number {
    const { table, used } = this
    const count = parts.length
    while (used + count + 2 > this.words.length) this.words = grown(this.words)
    const { words } = this
    let hash = SEED
    words[used + 1] = count
    for (let index = 0; index < count; index++) {
      const part = parts[index]
      const word = typeof part === 'number' && (part | 0) === part ? part : this.aliasOf(part)
      words[used + 2 + index] = word
      hash = Math.imul(hash ^ word, 0x9e3779b1)
      hash ^= hash >>> 15
    }
    let place = (hash << 1) & (table.length - 2)
    for (; table[place + 1] !== 0; place = (place + 2) & (table.length - 2)) {
      if (table[place] !== hash) continue
      const start = table[place + 1]! - 1
      let same = 1
      while (same < count + 2 && words[start + same] === words[used + same]) same++
      if (same === count + 2) return words[start]! | 0
    }
    this.hash = hash
    this.place = place
    return UNKNOWN
  }

  remember(code: number): number {
    this.words[this.used] = code
    this.table[this.place] = this.hash
    this.table[this.place + 1] = this.used + 1
    this.used += 2 + this.words[this.used + 1]!
    if (++this.keys * 4 > this.table.length) this.grow()
    return code
  }

  private aliasOf(part: unknown): number {
    const known = this.aliases.get(part)
    if (known === undefined) this.aliases.set(part, this.aliases.size)
    return FIRST_ALIAS + (known ?? this.aliases.size - 1)
  }

  private grow(): void {
    const old = this.table
    const table = new Int32Array(4 * old.length)
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue
      let place = (old[from]! << 1) & (table.length - 2)
      while (table[place + 1] !== 0) place = (place + 2) & (table.length - 2)
      table[place] = old[from]!
      table[place + 1] = old[from + 1]!
    }
    this.table = table
  }
}
