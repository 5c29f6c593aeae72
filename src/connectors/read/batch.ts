import { isUtf8 } from 'node:buffer'
import type { Unreadable } from '../../define/source.js'
import { ValueError } from '../../model/errors.js'
import { limits } from '../../model/limits.js'
import { arrayOf, type ScannedRecords } from '../../records/batch/scanned.js'
import { type AnyRecord, isPlainObject } from '../../records/record.js'
import { parse } from '../../records/text.js'

/** Keeps a dead letter within the limit on records, at three bytes a character. */
const KEPT_LENGTH_MAX = limits.recordBytesMax / 8
const OVERSIZE_KEPT_BYTES = 1024

/** Input that is not text of a size that can be read. `fact` completes "Line 3 of the file …". */
export interface Fault {
  found: string | Uint8Array
  fact: string
}

export function oversize(start: Buffer): Fault {
  return {
    found: start.toString('utf8', 0, OVERSIZE_KEPT_BYTES),
    fact: `holds more than the ${limits.recordBytesMax / 2 ** 20} MiB that a record may have. Split it into smaller records.`,
  }
}

export function faultIn(bytes: Buffer): Fault | undefined {
  if (bytes.length > limits.recordBytesMax) return oversize(bytes)
  if (!isUtf8(bytes)) return { found: new Uint8Array(bytes), fact: 'is not valid UTF-8. Save the file as UTF-8.' }
  return undefined
}

export function lineError(file: string, line: number, { fact }: Fault): ValueError {
  const error = new ValueError(`Line ${line} of "${file}" ${fact}`)
  // The fault is in the file, so the reader's own frames would only mislead.
  error.stack = `${error.name}: ${error.message}`
  return error
}

/** What one stretch of a file gave. */
export class Batch {
  readonly lines: number[] = []
  readonly dead: Unreadable[] = []

  constructor(
    readonly file: string,
    /** The records, in the form that is cheapest to store. */
    readonly list: AnyRecord[] | ScannedRecords = [],
  ) {}

  get records(): AnyRecord[] {
    return arrayOf(this.list)
  }

  add(record: AnyRecord, line: number): void {
    this.list.push(record)
    this.lines.push(line)
  }

  addJson(text: string, line: number): void {
    let value: unknown
    try {
      value = parse(text)
    } catch (error) {
      if (text.trim() !== '') this.refuse({ found: text, fact: notJson(text, error as Error) }, line)
      return
    }
    if (isPlainObject(value)) this.add(value, line)
    else this.refuse({ found: text, fact: notARecord(value) }, line)
  }

  refuse(fault: Fault, line: number): void {
    const error = lineError(this.file, line, fault)
    this.dead.push({ record: fault.found.slice(0, KEPT_LENGTH_MAX), error, file: this.file, line })
  }
}

function notJson(text: string, error: Error): string {
  return /^(?:[[\]{}]|\s*\[?\{.*\},)\s*$/.test(text)
    ? `is part of a JSON document that spans several lines. Read that with the format 'json'.`
    : `cannot be read. ${error.message}`
}

function notARecord(value: unknown): string {
  return Array.isArray(value)
    ? `holds an array, and a record must be an object. One array of records is read with the format 'json'.`
    : 'holds a single value, and a record must be an object. Write it as {"value": …}.'
}
