// Usage as a child process: fork it with a store. It answers each message with a tally of the stream "orders".
import { openWatershed } from 'watershed-streams'

/** The least work that uses each order, and that would show one missing, repeated or out of place. */
export class Tally {
  count = 0
  digest = 0

  add({ cents }) {
    this.count++
    this.digest = (Math.imul(this.digest, 31) + cents) | 0
  }
}

export async function tallyOf(orders) {
  const tally = new Tally()
  for await (const order of orders) tally.add(order)
  return { ...tally }
}

if (process.argv[1] === import.meta.filename) {
  const watershed = await openWatershed({ store: process.argv[2] })
  process.on('message', async () => process.send(await tallyOf(watershed.read('orders'))))
  process.on('disconnect', () => watershed.close())
  process.send('ready')
}
