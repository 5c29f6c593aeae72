import type { ModuleSpec } from '../model/catalog.js'
import type { Delivery } from './input/delivery.js'
import type { HostLink } from './link.js'
import type { Outbox } from './output/outbox.js'

/** The rest of the target is for the call and its commit. */
const WAIT_SHARE = 0.6

/** Whether records have waited here so long that they would miss the target, and make fresher ones miss it too. */
export function isStale({ shed }: ModuleSpec, link: HostLink, { entry, input }: Delivery): boolean {
  if (shed === undefined || !link.shedding || entry.kind !== 'records') return false
  const { policy, redrives } = input.spec
  return policy !== 'broadcast' && !redrives && link.clock.now() - entry.storedAt > WAIT_SHARE * shed.targetMs
}

/** Sets the rest of a delivery aside, or as much as the step has room for. No call may be in flight. */
export function shed(delivery: Delivery, outbox: Outbox): void {
  const read = delivery.batch.records()
  while (!delivery.done && !outbox.full) {
    const row = delivery.rows[delivery.at++]!
    outbox.begin(delivery.causeOf(row))
    outbox.addShed({ record: read(row), ...delivery.placeOf(row) })
  }
}
