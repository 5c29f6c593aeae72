import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { compileFilter } from '../../dist/filter/compile.js'
import { UsageError } from '../../dist/model/errors.js'
import type { AnyRecord } from '../../dist/records/record.js'
import { parse, stringify } from '../../dist/records/text.js'

interface Answers {
  documents: AnyRecord[]
  cases: { filter: AnyRecord; matches?: number[]; error?: true }[]
}

const { documents, cases } = parse<Answers>(readFileSync(new URL('mongodb-cases.json', import.meta.url), 'utf8'))
const named = cases.map((answer) => ({ ...answer, name: stringify(answer.filter) }))

function indexesWhere(matches: (record: AnyRecord) => boolean): number[] {
  return documents.flatMap((record, index) => (matches(record) ? [index] : []))
}

describe('a filter matches the documents that MongoDB matches, and needs only its own fields to do so', () => {
  test.each(named.filter((answer) => !answer.error))('$name', ({ filter, matches: expected }) => {
    const { matches, fields } = compileFilter(filter)
    const narrowed = (record: AnyRecord) =>
      Object.fromEntries(Object.entries(record).filter(([name]) => fields.includes(name)))
    expect(indexesWhere(matches)).toEqual(expected)
    expect(indexesWhere((record) => matches(narrowed(record)))).toEqual(expected)
  })
})

describe('a filter that MongoDB refuses is refused', () => {
  test.each(named.filter((answer) => answer.error))('$name', ({ filter }) => {
    expect(() => compileFilter(filter)).toThrow(UsageError)
  })
})
