import { isAscii, isUtf8 } from 'node:buffer'
import { Cells, ScannedRecords } from '../../records/batch/scanned.js'
import { Batch } from './batch.js'
import { LF } from './cursor.js'
import { FIELD_BYTES_MIN, formLike, type LineForm, NO_MATCH } from './flat-lines.js'
import { CHUNK_BYTES } from './input.js'
import { withoutCr } from './line-blocks.js'

const FORMS_MAX = 8
/** A block that mostly missed is followed by so many that are left to the full parser, and by twice as many next time. */
const SKIPS_MIN = 4
const SKIPS_MAX = 256
/** Outside these bounds a block is not worth the memory for its cells. */
const BLOCK_BYTES_MIN = 4096
const BLOCK_BYTES_MAX = 4 * CHUNK_BYTES

/** Reads blocks of NDJSON, and learns their forms as it goes. */
export class LineScanner {
  /** The last that matched comes first. */
  private forms: LineForm[] = []
  private cells: Cells | undefined = undefined
  private skipsLeft = 0
  private skips = SKIPS_MIN

  /** Takes whole lines that end in LF. Undefined if the full parser should have them. */
  scan(bytes: Buffer, file: string, firstLine: number): { taken: Batch; lineCount: number } | undefined {
    if (bytes.length < BLOCK_BYTES_MIN || bytes.length > BLOCK_BYTES_MAX || this.skipsLeft-- > 0) return undefined
    const ascii = isAscii(bytes)
    if (!ascii && !isUtf8(bytes)) return undefined
    const cellsMax = Math.ceil(bytes.length / FIELD_BYTES_MIN)
    if (this.cells === undefined || this.cells.types.length < cellsMax) this.cells = Cells.sized(cellsMax * 2)
    const records = new ScannedRecords(bytes, ascii, this.cells)
    const taken = new Batch(file, records)
    const { lineCount, misses } = this.fill(taken, records, firstLine)
    if (misses > records.length / 2) {
      this.forms = []
      this.skipsLeft = this.skips
      this.skips = Math.min(2 * this.skips, SKIPS_MAX)
    }
    return { taken, lineCount }
  }

  private fill(batch: Batch, records: ScannedRecords, firstLine: number): { lineCount: number; misses: number } {
    const { bytes } = records
    let line = firstLine
    let misses = 0
    for (let start = 0, next = 0; start < bytes.length; start = next, line++) {
      next = this.match(records, start)
      if (next !== NO_MATCH) {
        batch.lines.push(line)
        continue
      }
      next = bytes.indexOf(LF, start) + 1
      const text = withoutCr(bytes.toString('utf8', start, next - 1))
      if (text === '') continue
      misses++
      const before = records.length
      batch.addJson(text, line)
      // Lines that miss for an unusual value would each be looked at in vain.
      if (records.length > before && misses <= 2 * FORMS_MAX) this.learn(formLike(records.at(before), text))
    }
    return { lineCount: line - firstLine, misses }
  }

  private match(records: ScannedRecords, start: number): number {
    const { forms } = this
    for (let index = 0; index < forms.length; index++) {
      const form = forms[index]!
      const next = form.scan(records, start)
      if (next === NO_MATCH) continue
      if (index > 0) [forms[0], forms[index]] = [form, forms[0]!]
      return next
    }
    return NO_MATCH
  }

  private learn(form: LineForm | undefined): void {
    if (form !== undefined && this.forms.length < FORMS_MAX && !this.forms.includes(form)) this.forms.push(form)
  }
}
