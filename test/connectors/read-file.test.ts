import { join } from 'node:path'
import { Readable } from 'node:stream'
import { expect, test } from 'vitest'
import { type ReadFileOptions, readRecords } from '../../dist/connectors/read-file.js'
import { folderWith } from './drive.js'

async function readAll(source: Parameters<typeof readRecords>[0], options: ReadFileOptions = {}) {
  const batches = []
  for await (const { records, lines, dead } of readRecords(source, options)) batches.push({ records, lines, dead })
  return {
    records: batches.flatMap((batch) => batch.records),
    dead: batches.flatMap((batch) => batch.dead),
  }
}

function byteByByte(text: string) {
  return { name: 'standard input', stream: Readable.from([...Buffer.from(text)].map((byte) => Uint8Array.of(byte))) }
}

test.each<[ReadFileOptions, string]>([
  [{}, '\uFEFF{"line":"é"}\r\n{"line":"😀"}'],
  [{ format: 'json' }, '[{"line":"é"}, {"line":"😀"}]'],
  [{ format: 'csv' }, 'line\r\né\r\n"😀"'],
  [{ format: 'tsv', columns: ['line'] }, 'é\n😀'],
  [{ format: 'lines' }, 'é\r\n😀\r\n'],
  [{ format: 'lines' }, 'é\r😀\r'],
])('a stream read with %j may be cut anywhere', async (options, text) => {
  expect(await readAll(byteByByte(text), options)).toMatchObject({ records: [{ line: 'é' }, { line: '😀' }], dead: [] })
})

test('a line is given as soon as it has arrived, and leaving closes the stream', async () => {
  const stream = new Readable({ read() {} })
  stream.push('{"n":1}\n')
  for await (const { records } of readRecords({ name: 'standard input', stream }, {})) {
    expect(records).toEqual([{ n: 1 }])
    break
  }
  expect(stream.destroyed).toBe(true)
})

test('a file is read by its extension, with dead letters', async () => {
  const path = join(folderWith({ 'a.csv': 'n\n1\nx\n' }), 'a.csv')
  expect(await readAll({ path }, { types: { n: 'number' } })).toMatchObject({
    records: [{ n: 1 }],
    dead: [{ file: path, line: 3, record: 'x' }],
  })
})

test('a missing file or a wrong option is a wrong call', async () => {
  await expect(readAll({ path: join(folderWith(), 'a.csv') })).rejects.toMatchObject({ name: 'UsageError' })
  await expect(readAll(byteByByte(''), { columns: ['a'] })).rejects.toMatchObject({ name: 'UsageError' })
})
