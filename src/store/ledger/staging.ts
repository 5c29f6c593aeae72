import { randomUUID } from 'node:crypto'
import { WatershedError } from '../../model/errors.js'
import type { Outline } from '../../model/log.js'
import type { Fence } from '../../model/step.js'
import type { OutsideWriter } from '../store.js'
import type { Ledger } from './ledger.js'
import type { NewBatch } from './rules/logs.js'
import { digestOf } from './shelves.js'
import { ABANDONED_MS } from './uploads.js'

type Owner = Fence | OutsideWriter

export type Outliner = (batch: Uint8Array) => Outline | undefined

interface Staged {
  chunks: Map<number, NewBatch>
  ids: string[]
  stagedAt: number
}

/** The blobs of a claim go when it does. */
export const CLAIM_OWNER = 'epoch-'

function nameOf(owner: Owner): string {
  return 'writer' in owner ? digestOf(owner.writer) : CLAIM_OWNER + owner.epoch
}

/** Batches that were stored ahead of their commit, as loose blobs. Only the store object that staged one knows it. */
export class Staging {
  private readonly owners = new Map<string, Staged>()

  constructor(
    private readonly ledger: Ledger,
    private readonly outlineOf: Outliner,
  ) {}

  /** A chunk staged again replaces the first. */
  async stage(owner: Owner, chunk: number, bytes: Uint8Array): Promise<void> {
    const name = nameOf(owner)
    const id = randomUUID()
    const staged: Staged = this.find(owner) ?? { chunks: new Map(), ids: [], stagedAt: 0 }
    this.owners.set(name, staged)
    staged.ids.push(id)
    staged.stagedAt = this.ledger.time.now()
    await this.ledger.backend.upload(name, [{ id, bytes }])
    staged.chunks.set(chunk, { body: { id, length: bytes.length }, outline: this.outlineOf(bytes) })
  }

  /** Gives the bodies of one attempt at a commit, in which each chunk can be used once. */
  bodies(): (owner: Owner, batch: Uint8Array | number) => NewBatch {
    const used = new Set<NewBatch>()
    return (owner, batch) => {
      if (typeof batch !== 'number') return { body: batch, outline: this.outlineOf(batch) }
      const body = this.find(owner)?.chunks.get(batch)
      if (body !== undefined && !used.has(body)) return used.add(body) && body
      const who = 'writer' in owner ? 'A write' : `A step of module "${owner.module}"`
      throw new WatershedError(`${who} names chunk ${batch}, which is not staged. Nothing was stored; stage it again.`)
    }
  }

  /** Drops what no commit has taken. If that fails, `tidy` does it later. */
  async drop(owner: Owner): Promise<void> {
    const name = nameOf(owner)
    const staged = this.owners.get(name)
    this.owners.delete(name)
    if (staged) await this.ledger.backend.dropLoose(name, staged.ids).catch(() => {})
  }

  private find(owner: Owner): Staged | undefined {
    const staged = this.owners.get(nameOf(owner))
    const abandoned = staged && 'writer' in owner && this.ledger.time.now() - staged.stagedAt > ABANDONED_MS / 2
    return abandoned ? undefined : staged
  }
}
