import { BSON, type Document } from 'mongodb'
import { ValueError } from '../../model/errors.js'
import type { AnyRecord } from '../../records/record.js'
import { stringify } from '../../records/text.js'
import type { Change } from '../database/latest.js'
import { toBson } from './values.js'

const STATEMENT_BYTES_MAX = 16_000_000
/** `$set` would take such a name for an operator or a path. */
const NO_PLAIN_NAME = /^\$|\.|^$/

export interface Statement extends Change {
  /** Of its record. */
  index: number
  /** A document for the `insert` command, or an entry for `update`. */
  body: Document
  bytes: number
}

export interface Layout {
  key: readonly string[]
  /** The fields to write, if not all. */
  chosen: readonly string[] | undefined
  extendedJson: boolean
}

export function isPlainName(name: string): boolean {
  return !NO_PLAIN_NAME.test(name)
}

/** Throws a `ValueError` for a record that MongoDB cannot hold. */
export function statementOf(whole: AnyRecord, index: number, { key, chosen, extendedJson }: Layout): Statement {
  const record = chosen ? Object.fromEntries(Object.entries(whole).filter(([field]) => chosen.includes(field))) : whole
  const document = toBson(record, extendedJson, 'record')
  if (!(document instanceof Map)) throw new ValueError('The record is one value in Extended JSON. Put it in a field.')
  const body = key.length > 0 ? upsertOf(document, key) : document
  const bytes = BSON.calculateObjectSize(body)
  if (bytes > STATEMENT_BYTES_MAX) {
    throw new ValueError(`The record takes ${bytes} bytes as BSON, which is more than a document may. Split it.`)
  }
  const id = key.length > 0 ? stringify(key.map((field) => record[field])) : undefined
  return { index, body, bytes, key: id, fields: Object.keys(record) }
}

function upsertOf(document: Map<string, unknown>, key: readonly string[]): Document {
  const match = key.map((field) => {
    const value = document.get(field) ?? null
    if (value === null) throw new ValueError(`The record has no value for the key "${field}". Give every record one.`)
    if (Array.isArray(value)) throw new ValueError(`The record has a list for the key "${field}". Give it one value.`)
    return [field, { $eq: value }] as const
  })
  // The pipeline takes any name as it is, but is slower.
  const u = hasPlainNames(document)
    ? { $set: document }
    : [{ $replaceWith: { $mergeObjects: ['$$ROOT', { $literal: document }] } }]
  return { q: new Map(match), u, upsert: true }
}

function hasPlainNames(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(hasPlainNames)
  if (value instanceof Map)
    for (const [name, item] of value) if (!isPlainName(name) || !hasPlainNames(item)) return false
  return true
}
