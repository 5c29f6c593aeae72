import { is, listOf, type Rule } from './check.js'

/** What a host must have to run a definition. */
export interface Needs {
  /** Resources, as hosts name them with `--resource`, such as `['gpu']`. */
  demands?: readonly string[]
  /** Environment variables. Their values are never stored. */
  env?: readonly string[]
}

export const resourceName: Rule = {
  expected: 'a name of up to 100 characters, with no space or comma',
  accepts: (value) => typeof value === 'string' && /^[^\s,]{1,100}$/.test(value),
}

const variableName: Rule = { ...is.text, accepts: (value) => typeof value === 'string' && /^[^=\s\0]+$/.test(value) }

function namesOf(rule: Rule, expected: string): Rule {
  return { expected, accepts: (value) => (Array.isArray(value) && value.length === 0) || listOf(rule).accepts(value) }
}

export const resourceNames: Rule = namesOf(resourceName, `a list of resources' names, such as ['gpu']`)

export const needsRules: Record<keyof Needs, Rule> = {
  demands: resourceNames,
  env: { ...namesOf(variableName, `a list of variables' names, such as ['API_KEY']`), secret: true },
}
