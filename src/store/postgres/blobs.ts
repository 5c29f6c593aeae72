import type { Blob } from '../backend.js'
import { Bodies } from './bodies.js'
import type { Database } from './database.js'
import { literal, textArray } from './sql.js'

/** Part of the stored format: a blob that is stored again must be cut at the same places. */
const PART_BYTES = 4 * 1024 * 1024

export async function upload(db: Database, owner: string, blobs: Blob[]): Promise<void> {
  let bodies = new Bodies()
  const labels: { blob: string; start: number; at: number; size: number }[] = []
  const send = async (): Promise<void> => {
    await db.call('upload_parts', [owner, JSON.stringify(labels.splice(0)), bodies.joined()])
    bodies = new Bodies()
  }
  for (const { id, bytes } of blobs) {
    for (let start = 0; start === 0 || start < bytes.length; start += PART_BYTES) {
      const part = bytes.subarray(start, start + PART_BYTES)
      labels.push({ blob: id, start, at: bodies.add(part), size: part.length })
      if (bodies.size >= PART_BYTES) await send()
    }
  }
  if (labels.length > 0) await send()
}

export async function looseOwners(db: Database): Promise<{ owner: string; uploadedAt: number }[]> {
  const rows = await db.read('SELECT owner, max(uploaded_at) FROM blobs WHERE owner IS NOT NULL GROUP BY owner')
  return rows.map(([owner, uploadedAt]) => ({ owner: owner!, uploadedAt: Number(uploadedAt) }))
}

/** A commit takes a blob by clearing its owner, under the row's lock, so one of the two comes wholly first. */
export async function dropLoose(db: Database, owner: string, ids?: string[]): Promise<void> {
  await db.write(`DELETE FROM blobs WHERE owner = ${literal(owner)} ${ids ? `AND id = ANY (${textArray(ids)})` : ''}`)
}
