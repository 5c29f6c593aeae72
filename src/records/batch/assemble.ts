import type { AnyRecord } from '../record.js'
import type { Column } from './column-reader.js'

export type RowReader = (row: number) => AnyRecord
type Assembler = (columns: Column[]) => RowReader

const ASSEMBLERS_MAX = 1024
const assemblers = new Map<string, Assembler>()

/**
 * Makes records from columns with an object literal, which is several times faster than setting fields in a loop.
 * Names enter the code only as JSON strings.
 */
export function assemble(names: string[], types: number[], columns: Column[]): RowReader {
  // With the types in the signature, each call site sees one kind of column.
  const signature = JSON.stringify(names) + types.join('')
  let assembler = assemblers.get(signature)
  if (assembler === undefined) {
    const fields = names.map((name, index) => {
      // A literal `__proto__` would set the prototype; a computed one is a field.
      return `${name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)}: c${index}.at(row)`
    })
    const locals = names.map((_, index) => `const c${index} = columns[${index}];`).join('')
    assembler = new Function('columns', `/*${types.join('')}*/${locals} return (row) => ({${fields}})`) as Assembler
    if (assemblers.size === ASSEMBLERS_MAX) assemblers.clear()
    assemblers.set(signature, assembler)
  }
  return assembler(columns)
}
