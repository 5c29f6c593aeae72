import { appendFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test, vi } from 'vitest'
import { contextIn, folderWith, readFrom, sourceOf } from './drive.js'

const RESET = 'watershed reset read --outputs reset'
const many = (line: (index: number) => string) => Array.from({ length: 5000 }, (_, index) => line(index))
const padding = 'é😀'.repeat(6)
const jsonLines = many((n) => (n % 999 === 5 ? '{bad}' : JSON.stringify({ n, padding })))
const csv = `n,text\r\n${many((n) => (n % 999 === 5 ? 'bad' : `${n},"${padding}\r\n""${n}"""`)).join('\r\n')}`

test.each([
  ['a.ndjson', jsonLines.join('\n')],
  ['a.ndjson.gz', gzipSync(jsonLines.join('\n'))],
  ['a.json', `[${jsonLines.join(',\n')}]`],
  ['a.txt', jsonLines.join('\r')],
  ['a.csv', csv],
  ['utf16.csv', Buffer.from(`\uFEFF${csv}`, 'utf16le')],
])('%s resumes exactly from every position', async (path, content) => {
  const folder = folderWith({ [path]: content })
  const whole = await readFrom(folder, { path })
  expect(whole.records.length + whole.dead.length).toBe(5000)
  expect(whole.yields.length).toBeGreaterThan(3)
  let [records, dead] = [0, 0]
  for (const each of whole.yields) {
    records += each.records.length
    dead += each.dead?.length ?? 0
    const rest = await readFrom(folder, { path }, each.position)
    expect(JSON.stringify(rest.records)).toBe(JSON.stringify(whole.records.slice(records)))
    expect(rest.lines.join()).toBe(whole.lines.slice(records).join())
    expect(rest.dead).toEqual(whole.dead.slice(dead))
  }
})

async function readChangeAndResume(path: string, content: string | Uint8Array, change: (file: string) => void) {
  const folder = folderWith({ [path]: content })
  const { position } = await readFrom(folder, { path })
  change(join(folder, path))
  return readFrom(folder, { path }, position)
}

test.each([
  ['a.txt', 'a\n', 'b\n', 2],
  ['a.txt', 'a', '\nb\n', 2],
  ['a.txt', 'a\r\na', '\r\nb', 3],
  ['a.txt', '', 'b', 1],
  ['a.txt.gz', gzipSync('a\n'), gzipSync('b\n'), 2],
  ['a.ndjson', '{"line":"a"}', '\n{"line":"b"}', 2],
  ['a.csv', 'line\na', '\nb\n', 3],
  ['a.csv', 'line\n', 'b\n', 2],
  ['a.csv', '', 'line\nb\n', 2],
])('%s that held %j is read on after an append', async (path, content, more, line) => {
  const read = await readChangeAndResume(path, content, (file) => appendFileSync(file, more))
  expect(read).toMatchObject({ records: [{ line: 'b' }], lines: [line], dead: [] })
})

test('a JSON array that was extended is read on', async () => {
  const read = await readChangeAndResume('a.json', '[{"n":1}\n]\n', (file) => writeFileSync(file, '[{"n":1},{"n":2}]'))
  expect(read).toMatchObject({ records: [{ n: 2 }], dead: [] })
})

test('the rest of a half-written JSON record is not taken for records', async () => {
  const read = readChangeAndResume('a.json', '[{"inner":', (file) => appendFileSync(file, '\n{"n":1}}]'))
  await expect(read).rejects.toThrow(RESET)
})

test('a last line that grew after it was read is an error, not a second record', async () => {
  const read = readChangeAndResume('a.csv', 'n\n12', (file) => appendFileSync(file, '34\n'))
  await expect(read).rejects.toThrow(/had no line break.*watershed reset read/)
})

test.each<[string, (file: string) => void]>([
  ['edited', (file) => writeFileSync(file, 'a\nX\n')],
  ['edited and extended', (file) => writeFileSync(file, 'X\nb\nc\n')],
  ['truncated', (file) => writeFileSync(file, 'a\n')],
  ['removed', (file) => rmSync(file)],
])('a file that was %s is an error that points to reset', async (_, change) => {
  await expect(readChangeAndResume('a.txt', 'a\nb\n', change)).rejects.toThrow(RESET)
})

test('an edit of an old file is noticed although its size and modification time are the same', async () => {
  const folder = folderWith({ 'a.txt': 'a\n' })
  const file = join(folder, 'a.txt')
  utimesSync(file, 1000, 1000)
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000)
  onTestFinished(() => clock.mockRestore())
  const { position } = await readFrom(folder, { path: 'a.txt' })
  expect((await readFrom(folder, { path: 'a.txt' }, position)).records).toEqual([])
  await new Promise((resolve) => setTimeout(resolve, 30))
  writeFileSync(file, 'b\n')
  utimesSync(file, 1000, 1000)
  await expect(readFrom(folder, { path: 'a.txt' }, position)).rejects.toThrow(RESET)
})

test('new files of a glob are read wherever they sort, but not if another has changed', async () => {
  const folder = folderWith({ 'b.txt': 'b\n' })
  const { position } = await readFrom(folder, { path: '*.txt' })
  for (const name of ['a', 'c']) writeFileSync(join(folder, `${name}.txt`), name)
  expect((await readFrom(folder, { path: '*.txt' }, position)).records).toEqual([{ line: 'a' }, { line: 'c' }])

  writeFileSync(join(folder, 'b.txt'), 'x\n')
  const yields = sourceOf({ path: '*.txt' }).read({ ...contextIn('read', folder), position })
  await expect(yields[Symbol.asyncIterator]().next()).rejects.toThrow(/"b.txt" has changed/)
})

test('another path or other types do not mix new results with old', async () => {
  const folder = folderWith({ 'a.csv': 'n\n1\n', 'b.csv': 'n\n2\n' })
  const { position } = await readFrom(folder, { path: 'a.csv' })
  await expect(readFrom(folder, { path: 'b.csv' }, position)).rejects.toThrow(RESET)
  await expect(readFrom(folder, { path: 'a.csv', types: { n: 'string' } }, position)).rejects.toThrow(RESET)
})

test('appended rows keep the types of their columns, and one that would be altered is a dead letter', async () => {
  const read = await readChangeAndResume('a.csv', 'n,code,later\n1,007,\n', (file) =>
    appendFileSync(file, '2,8,true\n003,9,\n'),
  )
  expect(read).toMatchObject({ records: [{ n: 2, code: '8', later: true }], dead: [{ line: 4 }] })
})

test('a stop interrupts the pass that infers types', async () => {
  const context = { ...contextIn('read', folderWith({ 'a.csv': 'n\n1\n' })), signal: AbortSignal.abort() }
  const yields = sourceOf({ path: 'a.csv' }).read({ ...context, position: undefined })
  await expect(yields[Symbol.asyncIterator]().next()).rejects.toMatchObject({ name: 'AbortError' })
})
