import { randomUUID } from 'node:crypto'
import { expect } from 'vitest'
import type { ModuleSpec } from '../../../dist/model/catalog.js'
import type { Head } from '../../../dist/model/log.js'
import type { Fence, Step } from '../../../dist/model/step.js'
import type { CatalogChange, Claim, ModuleRuntime, Store, WriteResult } from '../../../dist/store/store.js'
import { bytes, hostReport, moduleSpec, progress, textOf } from './samples.js'

export const LONG_LEASE_MS = 600_000

export async function change(store: Store, fields: Omit<CatalogChange, 'version'>): Promise<void> {
  const { version } = (await store.view()).catalog
  expect(await store.changeCatalog({ version, ...fields })).toBe(true)
}

/** Renews the host's lease and claims the module for it. */
export async function claim(store: Store, module: string, host = 'host'): Promise<Claim> {
  await store.heartbeat(hostReport(host), LONG_LEASE_MS)
  const claimed = await store.claim(module, host, (await store.view()).catalog.version)
  if (!claimed) throw new Error(`The claim of "${module}" for "${host}" was refused.`)
  return claimed
}

/** Adds, claims and assigns a module. Returns the fence of its first instance. */
export async function start(store: Store, name: string, fields: Partial<ModuleSpec> = {}): Promise<Fence> {
  const spec = moduleSpec(name, fields)
  await change(store, { modules: [spec] })
  const { epoch } = await claim(store, name)
  const instances = Array.from({ length: spec.instances }, () => ({ progress: progress() }))
  expect(await store.assign(name, epoch, instances)).toBe(true)
  return { module: name, rank: 0, epoch }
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
