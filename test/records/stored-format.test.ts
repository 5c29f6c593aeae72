// Bytes and slots as stores hold them today. If a test here fails, existing stores can no longer be read:
// raise the format's version and keep a reader for this one, rather than change what is expected.
import { expect, test } from 'vitest'
import { SLOT_COUNT, slotOfOffset } from '../../dist/model/slots.js'
import { BatchBuilder } from '../../dist/records/batch/builder.js'
import { Batch } from '../../dist/records/batch/reader.js'
import { idOf, slotOf } from '../../dist/records/key.js'
import { replayState, StateWriter } from '../../dist/records/state-format.js'
import { decodeValue, encodeValue } from '../../dist/records/value.js'
import { recordsIn, STAMP } from './samples.js'

const bytesOf = (base64: string): Uint8Array => new Uint8Array(Buffer.from(base64, 'base64'))

const RECORDS = [
  { word: 'to', n: 1, ratio: 0.5, yes: true, none: null, at: new Date(86_400_000), inner: { list: [1, 'é'] } },
  { word: 'to', n: 300, ratio: -0, yes: false, none: null, at: new Date(0), inner: { big: -(2n ** 64n) } },
  { text: '語' },
  { lone: '\ud800', raw: new Uint8Array([0, 255]) },
  { ['n'.repeat(257)]: 1 },
]
const VALUE = [
  null,
  false,
  true,
  300,
  -1,
  0.5,
  'é',
  '\ud800',
  new Date(1),
  -255n,
  { a: undefined },
  new Map([[1, new Set([2])]]),
  new Uint8Array([7]),
  new Float32Array([1]),
]
const KEPT = [
  { key: ['a', 1], state: { count: 2 }, eventTimer: 1000, wallTimer: 2000 },
  { key: 'gone', state: undefined, eventTimer: undefined, wallTimer: undefined },
]
const KEYS = [
  '',
  'a',
  'fight',
  '語',
  '\0',
  0,
  1,
  -1.5,
  true,
  null,
  2n ** 64n,
  new Date(1),
  new Uint8Array([1]),
  ['a', 1],
  { b: 1, a: [2] },
]

const BATCH_BYTES = bytesOf(`
  AfJxUuAFCQMGCm1ha2VyAwIDgNCV/7wxdQMCAQAAAAAAAABAAAECAAAAAABAr0DoAwAAAQAAAAAAAAAAAAMAAAAAAABEQAEAAAAAAABBwCMACQIK
  AQhraW5kBgxyZWNvcmQBDHN0cmVhbQYEaW4ACgEIa2luZAYMc291cmNlAQxzb3VyY2UGCmEuY3N2AAQBAAAAAAAAAAAAAAECAwIBBwh3b3JkAwkC
  BgR0bwYEdG8XAQMAAAAAAAAAAAABAAAAAAAAAAACdG8CbgIJAgMBA6wCDQIAAAAAAADwPwAAKwEKcmF0aW8CCQIFAAAAAAAAAIAFAAAAAAAA4D8R
  CAAAAAAAAOA/AAAAAAAAAIAGeWVzAQALAQAAAAAAAAAAAQAIbm9uZQAAAARhdAQJAgMAA4C4mSkRBAAAAAAAAAAAAFwmBQAAAAAKaW5uZXIFADYB
  AAAAAAAAAAAQKwoBCGxpc3QJAgMBBgTDqQAKAQZiaWcIJC0xMDAwMDAwMDAwMDAwMDAwMAABAQEIdGV4dAMADwEAAQAAAAAAAAAAA+iqngEBAghs
  b25lAwAPAQABAAAAAAAAAAAD/wDYBnJhdwUADgEAAAAAAAAAAAQQAgD/AQABAAUAkwICAAAAAAAAAAAIAQoBggRubm5ubm5ubm5ubm5ubm5ubm5u
  bm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5u
  bm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5u
  bm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubm5ubgMBAA==
`)
const VALUE_BYTES = bytesOf(`
  ASHV49QJDgABAgOsAgQBBQAAAAAAAOA/BgTDqQYFANgHAAAAAAAA8D8IBi1mZgoBAmELAAwBAwENAQMCEAEHFwQAAIA/
`)
const STATE_BYTES = bytesOf(`
  AcmEMpbIASoJAgYCYQMBBwoBCmNvdW50AwIAAAAAAABAj0AAAAAAAECfQAYIZ29uZQA=
`)
const SLOTS = [1, 199, 73, 252, 244, 109, 80, 201, 108, 222, 9, 228, 171, 48, 18]

test('a stored batch is read as it was written', () => {
  const batch = new Batch(BATCH_BYTES)
  expect(recordsIn(batch)).toStrictEqual(RECORDS)
  expect(batch.stamp).toEqual(STAMP)
  expect([...batch.times!]).toEqual([5000, 5000, 4000, 4000, 4000])
  expect([...batch.runs.late!]).toEqual([0, 0, 1, 1, 1])
  expect([1, 2].map((row) => batch.runs.originOf(row))).toEqual([
    { origin: { kind: 'record', stream: 'in' }, number: 41 },
    { origin: { kind: 'source', source: 'a.csv' }, number: 7 },
  ])
})

test('a batch is written as it always was', () => {
  const builder = new BatchBuilder()
  builder.runs.start(0, { kind: 'record', stream: 'in' }, 41, 5000, false)
  for (const record of RECORDS.slice(0, 2)) builder.add(record)
  builder.runs.start(2, { kind: 'source', source: 'a.csv' }, 7, 4000, true)
  for (const record of RECORDS.slice(2)) builder.add(record)
  expect(builder.seal(STAMP)).toEqual(BATCH_BYTES)
})

test('a batch of a newer format is refused', () => {
  expect(() => new Batch(BATCH_BYTES.with(0, 2))).toThrow('needs a newer Watershed')
})

test('a value of every type keeps its bytes', () => {
  expect(decodeValue(VALUE_BYTES)).toStrictEqual(VALUE)
  expect(encodeValue(VALUE, 'state')).toEqual(VALUE_BYTES)
})

test('states, timers and deletions keep their bytes', () => {
  const read: unknown[] = []
  replayState(
    'm',
    { snapshots: [{ stateVersion: 1, slot: 200, chunks: [STATE_BYTES] }], deltas: [] },
    (_, kept) => void read.push(kept),
  )
  expect(read).toEqual(KEPT)
  const writer = new StateWriter()
  for (const kept of KEPT) writer.add(kept)
  writer.endSection(200)
  expect(writer.seal()).toEqual(STATE_BYTES)
})

test('keys and offsets keep their slots', () => {
  expect(SLOT_COUNT).toBe(256)
  expect(KEYS.map((key) => slotOf(idOf(key)))).toEqual(SLOTS)
  expect([0, 1, 255, 256, 2 ** 32 + 5, 2 ** 53 - 1].map(slotOfOffset)).toEqual([0, 1, 255, 0, 5, 255])
})
