import { setTimeout as sleep } from 'node:timers/promises'
import { defineModule, defineSource } from 'watershed-streams'

const TICK_MS = 20

/** Stands in for a shop's traffic: calm, a rush, and calm again. */
export const shop = defineSource<number>({
  name: 'shop',
  output: 'orders',
  args: { calm: 40, rush: 400, seconds: 10 },
  finite: true,
  async *read({ args, position = 0 }) {
    let id = position
    for (const perSecond of [args.calm, args.rush, args.calm, args.calm]) {
      const began = Date.now()
      for (let sent = 0; Date.now() < began + 1000 * args.seconds; await sleep(TICK_MS)) {
        const due = Math.floor((perSecond * (Date.now() - began)) / 1000) - sent
        sent += due
        if (due > 0) yield { records: Array.from({ length: due }, () => ({ id: id++ })), position: id }
      }
    }
  },
})

/** Each order takes 10 ms, as a call to a payment service might. One instance can do about 90 a second. */
export const charge = defineModule({
  name: 'charge',
  input: 'orders',
  output: 'receipts',
  instances: { min: 1, max: 8 },
  async process({ id }, { emit }) {
    await sleep(10)
    emit({ id })
  },
})
