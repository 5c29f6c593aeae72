import { createHash } from 'node:crypto'
import { expect } from 'vitest'
import type { Backend, Commit, NewItem, Range, Span } from '../../../dist/store/backend.js'

export const PLACE_MAX = Number.MAX_SAFE_INTEGER

export function commitOf(revision: number, fields: Partial<Commit> = {}): Commit {
  return { revision, writer: 'writer', rows: [], items: [], ...fields }
}

/** Makes the next commit, which must hold. */
export async function put(backend: Backend, fields: Partial<Commit>): Promise<void> {
  const { revision } = await backend.look(0)
  expect(await backend.commit(commitOf(revision + 1, fields))).toBe(true)
}

export function item(shelf: string, place: number, content: string | Uint8Array = 'x'): NewItem {
  const body = typeof content === 'string' ? new TextEncoder().encode(content) : content
  return { shelf, place, note: '', size: body.length, records: 0, body }
}

export function blobItem(shelf: string, place: number, blob: { id: string; bytes: Uint8Array }): NewItem {
  return { ...item(shelf, place, blob.bytes), body: blob.id }
}

export function all(shelf: string): Range {
  return { shelf, from: 0, to: PLACE_MAX }
}

export async function placesOn(backend: Backend, shelf: string): Promise<number[]> {
  return (await backend.list(all(shelf), 100_000)).map(({ place }) => place)
}

/** In as many reads as it takes. */
export async function bytesOn(backend: Backend, shelf: string): Promise<Uint8Array[]> {
  const found: Uint8Array[] = []
  for (let from = 0; ; ) {
    const items = await backend.read({ ...all(shelf), from }, 1 << 20)
    if (items.length === 0) return found
    found.push(...items.map(({ bytes }) => bytes))
    from = items.at(-1)!.place + 1
  }
}

export async function textsOn(backend: Backend, shelf: string): Promise<string[]> {
  return (await bytesOn(backend, shelf)).map((bytes) => new TextDecoder().decode(bytes))
}

export async function dropAll(backend: Backend, spans: Span[]): Promise<void> {
  while (await backend.drop(spans));
}

/** Large values are compared by this, since a failed comparison of the values would take minutes to print. */
export function digest(value: Uint8Array | string): string {
  return createHash('sha256').update(value).digest('hex')
}
