import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Papa from 'papaparse'
import { describe, expect, test } from 'vitest'
import { parse } from '../../dist/records/text.js'
import { readFrom, readText } from './drive.js'

const data = process.env.WATERSHED_DATA ?? ''

describe.skipIf(!existsSync(data))('public data sets (set WATERSHED_DATA to their folder)', () => {
  test('8,000 tweets keep their ids and their texts', async () => {
    const path = 'tweets/fight-night.csv'
    const text = readFileSync(join(data, path), 'utf8')
    const rows = Papa.parse<Record<string, string>>(text, { header: true, skipEmptyLines: true }).data
    const { records, dead, warnings } = await readFrom(data, { path })
    expect({ count: records.length, dead, warnings }).toEqual({ count: 8000, dead: [], warnings: [] })
    expect(records).toEqual(
      rows.map((row) => ({
        ...row,
        id: BigInt(row.id!),
        emojis: row.emojis === 'True',
        retweeted: row.retweeted === 'True',
      })),
    )
  })

  test('every csv-spectrum case gives its expected records', async () => {
    const folder = join(data, 'formats/csv-spectrum')
    const names = readdirSync(join(folder, 'csvs'))
    expect(names).toHaveLength(11)
    for (const name of names) {
      const expected = JSON.parse(readFileSync(join(folder, 'json', name.replace('.csv', '.json')), 'utf8'))
      const types = Object.fromEntries(Object.keys(expected[0]).map((column) => [column, 'string' as const]))
      expect((await readFrom(folder, { path: `csvs/${name}`, types })).records, name).toEqual(expected)
    }
  })

  test('every JSONTestSuite document is framed rightly inside an array', async () => {
    const folder = join(data, 'formats/json-accepted')
    const names = readdirSync(folder).filter((name) => name.endsWith('.json'))
    const texts = names.map((name) => `{"value":${readFileSync(join(folder, name), 'utf8')}}`)
    expect(texts).toHaveLength(95)
    expect((await readText('all.json', `[${texts.join(',')}]`)).records).toEqual(texts.map((text) => parse(text)))
  })

  test('a packed table is read whole', async () => {
    const { records, dead } = await readFrom(data, { path: 'arrivals/*.csv.gz', types: { period: 'date' } })
    expect(dead).toEqual([])
    expect(records).toHaveLength(125_300)
    expect(records.reduce((peak, { count }) => Math.max(peak, count), 0)).toBe(229_426)
  })
})
