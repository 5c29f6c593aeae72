import { type DateOrder, orderShownBy } from '../../define/read-time/spelled.js'
import type { Reading } from './cells.js'

/** 1990 to 2049 in a spreadsheet's days. Narrow, since whole numbers have no other sign of being dates. */
const [SERIAL_MIN, SERIAL_MAX] = [32_874, 54_789]

/** Gathers what only a whole column of dates or event times shows. */
export class TimeSurvey {
  readonly #orders = new Set<DateOrder>()
  #mayAllBeSerials = true
  #hasUneven = false

  see(text: string): void {
    const order = orderShownBy(text)
    if (order !== undefined) this.#orders.add(order)
    if (!this.#mayAllBeSerials) return
    const count = Number(text.replace(',', '.'))
    this.#mayAllBeSerials = count >= SERIAL_MIN && count < SERIAL_MAX
    // Round numbers, such as 40000 and 50000, are more likely milliseconds.
    this.#hasUneven ||= count % 100 !== 0
  }

  get findings(): Pick<Reading, 'dateOrder' | 'holdsSerials'> {
    if (this.#orders.size === 1) return { dateOrder: [...this.#orders][0] }
    return this.#mayAllBeSerials && this.#hasUneven ? { holdsSerials: true } : {}
  }
}
