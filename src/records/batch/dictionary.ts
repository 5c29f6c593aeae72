// The hot loop of `emit`, tuned on bench/wordcount.ts: for a string that was just made, hashing it here beats a Map.

const SHORT = 32
const SHARED_LENGTH_MAX = 1024
const TRIAL_ROWS = 2048
// Differs in each thread, so that no input can be made to collide. Never stored.
const SEED = (Math.random() * 2 ** 32) | 0

/** The distinct strings of a column. It stops looking for repeats when there are hardly any. */
export class Dictionary {
  readonly strings: string[] = []
  /** Pairs of a hash and a code plus one. */
  private table = new Int32Array(64)
  private hashed = 0
  private readonly long = new Map<string, number>()
  private asked = 0
  private sharing = true

  codeOf(value: string): number {
    if (++this.asked === TRIAL_ROWS && this.strings.length > TRIAL_ROWS * 0.95) this.sharing = false
    if (!this.sharing) return this.strings.push(value) - 1
    const { length } = value
    if (length > SHORT) return this.codeOfLong(value)
    let hash = SEED
    for (let index = 0; index < length; index++) {
      hash = Math.imul(hash ^ value.charCodeAt(index), 0x9e3779b1)
      hash ^= hash >>> 15
    }
    const { table, strings } = this
    const mask = table.length - 2
    let at = hash & mask
    for (let found = table[at + 1]!; found !== 0; found = table[at + 1]!) {
      if (table[at] === hash && strings[found - 1] === value) return found - 1
      at = (at + 2) & mask
    }
    table[at] = hash
    table[at + 1] = strings.push(value)
    if (++this.hashed * 4 > table.length) this.grow()
    return strings.length - 1
  }

  private codeOfLong(value: string): number {
    if (value.length > SHARED_LENGTH_MAX) return this.strings.push(value) - 1
    let code = this.long.get(value)
    if (code === undefined) {
      code = this.strings.push(value) - 1
      this.long.set(value, code)
    }
    return code
  }

  private grow(): void {
    const old = this.table
    const table = new Int32Array(old.length * 4)
    const mask = table.length - 2
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue
      let at = old[from]! & mask
      while (table[at + 1] !== 0) at = (at + 2) & mask
      table[at] = old[from]!
      table[at + 1] = old[from + 1]!
    }
    this.table = table
  }
}
