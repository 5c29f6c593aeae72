import { randomUUID } from 'node:crypto'
import { expect } from 'vitest'
import type { ModuleSpec } from '../../../dist/model/catalog.js'
import type { Head } from '../../../dist/model/log.js'
import type { ModuleRuntime, Placement } from '../../../dist/model/placement.js'
import { ALL_SLOTS } from '../../../dist/model/slots.js'
import type { Fence, Step, StoredState } from '../../../dist/model/step.js'
import type { CatalogChange, Claim, ClaimRequest, Expired, Store, WriteResult } from '../../../dist/store/store.js'
import { bytes, hostReport, moduleSpec, placement, textOf } from './samples.js'

export const LONG_LEASE_MS = 600_000

export async function change(store: Store, fields: Omit<CatalogChange, 'version'>): Promise<void> {
  const { version } = (await store.view()).catalog
  expect(await store.changeCatalog({ version, ...fields })).toBe(true)
}

export async function place(store: Store, module: string, wanted: Placement): Promise<boolean> {
  return store.place([[module, wanted]], (await store.view()).catalog.version)
}

/** Asks for the first instance, for the host `host`, unless the fields say otherwise. */
export async function tryClaim(
  store: Store,
  module: string,
  fields: Partial<ClaimRequest> = {},
): Promise<Claim | false> {
  const catalogVersion = (await store.view()).catalog.version
  return store.claim({ module, rank: 0, host: 'host', build: 'build', catalogVersion, ...fields })
}

/** Renews the host's lease, places all the module's instances on it, and claims one. */
export async function claim(store: Store, module: string, host = 'host', rank = 0): Promise<Claim> {
  await store.heartbeat(hostReport(host), LONG_LEASE_MS)
  const { instances, kind } = (await store.view()).catalog.modules.find(({ name }) => name === module)!
  const wanted = placement(Array(instances).fill(host))
  expect(await place(store, module, kind === 'source' ? { ...wanted, owners: [] } : wanted)).toBe(true)
  const claimed = await tryClaim(store, module, { host, rank })
  if (!claimed) throw new Error(`The claim of "${module}" for "${host}" was refused.`)
  return claimed
}

/** Adds, places and claims a module. Returns the fence of its first instance. */
export async function start(store: Store, module: string, fields: Partial<ModuleSpec> = {}): Promise<Fence> {
  await change(store, { modules: [moduleSpec(module, fields)] })
  return { module, rank: 0, epoch: (await claim(store, module)).epoch }
}

/** Likewise with two instances, of which the first has the even slots. */
export async function startTwo(
  store: Store,
  module: string,
  fields: Partial<ModuleSpec> = {},
): Promise<[Fence, Fence]> {
  const first = await start(store, module, { ...fields, instances: 2 })
  return [first, { module, rank: 1, epoch: (await claim(store, module, 'host', 1)).epoch }]
}

export async function trim(store: Store, seq: number, stream = 'out'): Promise<boolean> {
  return store.trim(stream, seq, (await store.view()).catalog.version)
}

/** Until there is nothing left to do. Idempotency keys stay unless the fields say otherwise. */
export async function tidy(store: Store, fields: Partial<Expired> = {}): Promise<void> {
  while (await store.tidy({ storedBefore: 0, graceMs: 0, ...fields }));
}

export async function stateOf(
  store: Store,
  module: string,
  slots: readonly number[] = ALL_SLOTS,
): Promise<StoredState> {
  const { snapshots, deltas } = await store.loadState(module, slots)
  return { snapshots, deltas }
}

export async function lapse(store: Store, host: string): Promise<void> {
  await store.heartbeat(hostReport(host), 1)
  await expect.poll(async () => (await store.view()).hosts.map(({ id }) => id), { timeout: 20_000 }).not.toContain(host)
}

/** The kind of each step's outcome. */
export async function commit(store: Store, ...steps: Step[]): Promise<string[]> {
  return (await store.commit(steps)).map(({ kind }) => kind)
}

/** One batch for each text, of as many records as the text has characters. */
export function write(store: Store, stream: string, texts: string[], idempotencyKey?: string): Promise<WriteResult> {
  const batches = texts.map((text) => ({ count: text.length, batch: bytes(text) }))
  return store.write({ writer: randomUUID(), stream, batches, idempotencyKey })
}

/** A stream's batches as text, and other entries by kind, as in `<end>`. */
export async function contentsOf(store: Store, stream = 'out'): Promise<string[]> {
  const entries = await store.read(stream, (await headOf(store, stream))?.firstSeq ?? 0, Number.MAX_SAFE_INTEGER)
  return entries.map((entry) =>
    entry.kind === 'records' || entry.kind === 'announcement' ? textOf(entry.bytes) : `<${entry.kind}>`,
  )
}

export async function headOf(store: Store, stream = 'out'): Promise<Head> {
  return (await store.view()).heads.find((head) => head.stream === stream)!
}

export async function statusesOf(store: Store, stream = 'out'): Promise<Record<string, string>> {
  return Object.fromEntries((await headOf(store, stream)).producers.map(({ module, status }) => [module, status]))
}

export async function runtimeOf(store: Store, module: string): Promise<ModuleRuntime> {
  return (await store.view()).modules.find(({ name }) => name === module)!
}
