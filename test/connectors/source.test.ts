import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { limits } from '../../dist/model/limits.js'
import { contextIn, folderWith, readFrom, readText, type SourceSettings, sourceOf } from './drive.js'

describe('formats', () => {
  test.each([
    ['a.ndjson', '{"line":"é"}\n'],
    ['a.JSONL', '\uFEFF{"line":"é"}\r\n\r\n  \n'],
    ['a.json', '[\n  {\n    "line": "é"\n  }\n]'],
    ['a.json', '{"line":"é"}'],
    ['a.Csv', 'line\né'],
    ['a.tsv', 'line\né\n'],
    ['a.txt', 'é\r\n'],
    ['a.log', 'é'],
  ])('%s is read by its extension: plain, packed or in UTF-16', async (name, text) => {
    const utf16 = Buffer.from(`\uFEFF${text.replace('\uFEFF', '')}`, 'utf16le')
    for (const read of [
      await readText(name, text),
      await readText(`${name}.GZ`, gzipSync(text)),
      await readText(name, utf16),
      await readText(name, Buffer.from(utf16).swap16()),
    ]) {
      expect(read).toMatchObject({ records: [{ line: 'é' }], dead: [] })
    }
  })

  test.each(['a.ndjson', 'a.json', 'a.csv', 'a.txt', 'a.csv.gz'])('an empty %s has no records', async (name) => {
    expect(await readText(name, '')).toMatchObject({ records: [], dead: [] })
  })

  test.each(['a.ndjson', 'a.json'])('%s keeps dates and long integers', async (name) => {
    const { records } = await readText(name, '{"id":9007199254740993,"at":{"$date":"2024-01-02T03:04:05Z"}}')
    expect(records).toEqual([{ id: 9007199254740993n, at: new Date('2024-01-02T03:04:05Z') }])
  })

  test('lines keep their spaces, and empty ones count', async () => {
    const { records } = await readText('a.txt', ' a \n\nb\rc\n')
    expect(records).toEqual([{ line: ' a ' }, { line: '' }, { line: 'b\rc' }])
  })

  test('a gzip file that was cut short is an error that names it', async () => {
    await expect(readText('a.txt.gz', gzipSync('a\nb\n').subarray(0, -4))).rejects.toThrow(/a.txt.gz.*not a whole gzip/)
  })
})

describe('unreadable input', () => {
  test('a bad line is a dead letter with its file and line, and the rest go on', async () => {
    const notUtf8 = Buffer.from('{"a":"é"}', 'latin1')
    const content = Buffer.concat([Buffer.from('{"a":1}\n{oops\n\n[1]\n'), notUtf8, Buffer.from('\n{"a":2}\n')])
    expect(await readText('a.ndjson', content)).toMatchObject({
      records: [{ a: 1 }, { a: 2 }],
      lines: [1, 6],
      dead: [
        { file: 'a.ndjson', line: 2, record: '{oops', message: expect.stringMatching(/^Line 2 of "a.ndjson".*JSON/) },
        { line: 4, message: expect.stringContaining('array') },
        { line: 5, record: new Uint8Array(notUtf8), message: expect.stringContaining('UTF-8') },
      ],
    })
  })

  test.each(['{"a":}', '{"a":"open}', '{"a":1', '7', '"x]"', '[{"a":1}]'])(
    '%s in a JSON array costs only itself',
    async (bad) => {
      expect(await readText('a.json', `[\n {"a":"]}"},\n ${bad},\n {"a":2}\n]`)).toMatchObject({
        records: [{ a: ']}' }, { a: 2 }],
        lines: [2, 4],
        dead: [{ line: 3 }],
      })
    },
  )

  test.each(['[{"a":1},', '[{"a":1},{"a"'])('the cut-off array %s is reported once', async (text) => {
    const folder = folderWith({ 'a.json': text })
    const first = await readFrom(folder, { path: 'a.json' })
    expect(first).toMatchObject({ records: [{ a: 1 }], dead: [{ line: 1 }] })
    expect((await readFrom(folder, { path: 'a.json' }, first.yields[0]!.position)).dead).toEqual([])
  })

  test('an array in an NDJSON file names the format that reads it', async () => {
    const { dead } = await readText('a.ndjson', '[\n{"a":1},\n]\n')
    expect(dead.map(({ message }) => message)).toEqual(Array(3).fill(expect.stringContaining("format 'json'")))
  })

  const long = 'x'.repeat(limits.recordBytesMax + 200_000)
  test.each([
    ['a.ndjson', `{"line":"a"}\n\n{"line":"${long}"}\n{"line":"b"}\n`],
    ['a.json', `[\n{"line":"a"},\n{"line":"${long}"},\n{"line":"b"}]`],
    ['a.csv', `line\na\n${long}\nb\n`],
  ])('an oversized record in %s is a small dead letter', async (name, text) => {
    const { records, dead } = await readText(name, text)
    expect(records).toEqual([{ line: 'a' }, { line: 'b' }])
    expect(dead).toMatchObject([{ line: 3, message: expect.stringContaining('8 MiB') }])
    expect(dead[0]!.record).toHaveLength(1024)
  })
})

describe('paths', () => {
  test('a glob is read in order of name, with origins and progress', async () => {
    const folder = folderWith({ 'in/b.txt': 'b\n', 'in/a.txt': 'a\n', 'in/c.csv': 'no\n' })
    const { records, yields } = await readFrom(folder, { path: 'in/*.txt' })
    expect(records).toEqual([{ line: 'a' }, { line: 'b' }])
    expect(yields.map(({ origins, progress }) => [origins?.source, progress?.done, progress?.total])).toEqual([
      ['in/a.txt', 2, 4],
      ['in/b.txt', 4, 4],
      [undefined, 4, 4],
    ])
  })

  test('a glob may be absolute', async () => {
    const path = join(folderWith({ 'a.txt': 'a' }), '*.txt')
    expect((await readFrom(folderWith(), { path })).records).toEqual([{ line: 'a' }])
  })

  test('a file whose name looks like a glob wins over what the glob matches', async () => {
    const folder = folderWith({ 'a[1].txt': 'literal', 'a1.txt': 'match' })
    expect((await readFrom(folder, { path: 'a[1].txt' })).records).toEqual([{ line: 'literal' }])
  })

  test('a path may come from args', async () => {
    const read = await readFrom(folderWith({ 'a.txt': 'a' }), { path: (args) => args.file, args: { file: 'a.txt' } })
    expect(read.records).toEqual([{ line: 'a' }])
  })
})

describe('refusals before anything runs', () => {
  test.each<[SourceSettings, RegExp]>([
    [{ path: 'post.csv' }, /no such file.*Did you mean "posts.csv"/],
    [{ path: '*.tsv' }, /no such file/],
    [{ path: 'in' }, /is a folder/],
    [{ path: 'in/data.bin' }, /Set "format"/],
    [{ path: (args) => args.file }, /--arg/],
    [{ path: 'posts.csv', types: { txt: 'string' } }, /Did you mean "text"/],
    [{ path: 'posts.csv', format: 'ndjson', columns: ['a'] }, /for csv and tsv/],
  ])('check refuses %o', async (settings, message) => {
    const folder = folderWith({ 'posts.csv': 'id,text\n1,a\n', 'in/data.bin': '' })
    const checked = sourceOf(settings).check?.(contextIn('read', folder))
    await expect(checked).rejects.toMatchObject({ name: 'UsageError', message: expect.stringMatching(message) })
  })

  test.each([
    [{ fromat: 'csv' }, /Did you mean "format"/],
    [{ types: { a: 'int' } }, /"types"/],
    [{ columns: ['a', 'a'] }, /different column names/],
  ])('the definition refuses %o', (settings, message) => {
    expect(() => sourceOf({ path: 'a.csv', ...settings } as SourceSettings)).toThrow(message)
  })
})
