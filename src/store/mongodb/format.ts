import type { Collection, Db } from 'mongodb'
import { WatershedError } from '../../model/errors.js'
import type { Label } from '../backend.js'

export const FORMAT = 1
export const THE_HEAD = { _id: 'watershed' }

/** Blobs are cut to this size. Larger pieces cost the server more for each byte. */
export const PIECE_BYTES = 1 << 20

/** The server refuses the writes of a roll forward that read the head longer ago than this. */
export const ROLL_MS_MAX = 5 * 60_000
/** What is deleted leaves a mark for this long, so that such a roll cannot bring it back. The rest is for clocks that differ. */
export const MARK_MS = 3 * ROLL_MS_MAX

export interface HeadDocument {
  _id: string
  format: number
  /** The other collections have been made. */
  ready: boolean
  revision: number
  /** Commits up to this revision have been rolled forward. */
  applied: number
  /** In order: all commits after `applied`, and the rows of a few before. */
  recent: Recent[]
  turn?: { writer: string; until: Date }
}

/** A commit in the head. One that is too large for it is in a blob. */
export interface Recent {
  revision: number
  /** As JSON. */
  rows?: string
  items?: StoredItem[]
  spill?: { id: string; size: number }
}

export interface StoredItem extends Label {
  shelf: string
  /** Its bytes, or the id of its blob. */
  body: Uint8Array | string
}

/** The mark of a dropped item has only `_id`, `revision` and `droppedAt`. */
export interface ItemDocument extends StoredItem {
  _id: string
  revision: number
  droppedAt?: Date
}

/** A row, the mark of a deleted one, or one of the `parts` of a value that is too large for a document. */
export interface RowDocument {
  _id: string
  revision: number
  value?: string
  deletedAt?: Date
  parts?: number
  partOf?: string
  bytes?: Uint8Array
}

export interface PieceDocument {
  _id: string
  blob: string
  bytes: Uint8Array
  at: Date
  /** While it is loose. */
  owner?: string
  /** The revision of the commit that it spells out. */
  spilledBy?: number
}

export interface LeaseDocument {
  _id: string
  report: string
  expiresAt: Date
}

export interface Collections {
  head: Collection<HeadDocument>
  ledger: Collection<RowDocument>
  items: Collection<ItemDocument>
  blobs: Collection<PieceDocument>
  leases: Collection<LeaseDocument>
}

export function collectionsOf(db: Db): Collections {
  return {
    head: db.collection('head'),
    ledger: db.collection('ledger'),
    items: db.collection('items'),
    blobs: db.collection('blobs'),
    leases: db.collection('leases'),
  }
}

export function checkFormat(store: string, format: number): void {
  if (format === FORMAT) return
  throw new WatershedError(
    `The store "${store}" has format ${format}, which is newer than the format ${FORMAT} that this Watershed knows. Upgrade Watershed.`,
  )
}
