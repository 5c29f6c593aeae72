import type { Connection } from '../../../connectors/postgres/connection.js'

/** What one pass learns of a table's rows. */
export class Tally {
  rows = 0
  /** For each condition, whether some row meets it. */
  readonly met: boolean[]
  /** The aggregates whose values `add` takes. */
  readonly sql: string
  private writers = 0n

  constructor(conditions: readonly string[]) {
    this.met = conditions.map(() => false)
    // Transaction ids cannot be summed, but their ages can. Less the age of a fixed id, the sum is the same at any time.
    const writers = `coalesce(sum(age(t.xmin)), 0) - count(*)::numeric * age('3'::xid)`
    this.sql = ['count(*)', writers, ...conditions.map((condition) => `bool_or(${condition})`)].join()
  }

  /** Any write to a row gives it a later transaction. Ids wrap around at 32 bits. */
  get version(): string {
    return `${this.rows} ${BigInt.asUintN(32, this.writers)}`
  }

  add([rows, writers, ...met]: string[]): void {
    this.rows += Number(rows)
    this.writers += BigInt(writers!)
    for (const [index, answer] of met.entries()) this.met[index] ||= answer === 't'
  }

  async count(db: Connection, from: string): Promise<void> {
    this.add((await db.rows(`SELECT ${this.sql} ${from}`))[0]!)
  }
}
