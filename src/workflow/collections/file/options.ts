import { type FormatOptions, readRules } from '../../../connectors/read/options.js'
import { checkRules } from '../../../define/check.js'
import type { FileCollection } from '../../../define/collection.js'

export function formatOptionsOf(owner: string, { format, columns, types, delimiter }: FileCollection): FormatOptions {
  const options = { format, columns, types, delimiter }
  checkRules(owner, options, readRules)
  return options
}
