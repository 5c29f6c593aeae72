import { existsSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import Papa from 'papaparse'
import type { TestContext } from 'vitest'
import type { Printed } from '../cli/sandbox.js'

/** The path of a file of public data. Skips the test if it is not there. */
export function publicData(name: string, skip: TestContext['skip']): string {
  const folder = process.env.WATERSHED_DATA
  const path = resolve(folder ?? '', name)
  skip(!folder || !existsSync(path), `WATERSHED_DATA does not name a folder with ${name}`)
  return path
}

export function rowsOf(csv: string): Printed[] {
  const options = {
    header: true,
    skipEmptyLines: true,
    dynamicTyping: (field: string | number) => field !== 'timestamp',
  }
  return Papa.parse(readFileSync(csv, 'utf8'), options).data
}

export const printedDate = (time: number): object => ({ $date: new Date(time).toISOString() })

/** For comparing records whose order is not fixed. */
export const sortedLines = (records: object[]): string[] => records.map((record) => JSON.stringify(record)).sort()
