import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'

interface JsonSchema {
  type?: string | string[]
  anyOf?: JsonSchema[]
  oneOf?: JsonSchema[]
  enum?: unknown[]
  const?: unknown
  properties?: Record<string, JsonSchema>
  required?: string[]
}

export const UNKNOWN_TYPE = 'unknown'

/** Field names to type names, if the schema can give itself as JSON Schema. */
export function structureOf(schema: StandardSchemaV1): Record<string, string> | undefined {
  let described: JsonSchema | undefined
  try {
    const { jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>
    described = jsonSchema?.output({ target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } })
  } catch {
    // Not every schema has such a form. Its structure is then inferred from its records.
  }
  const { properties, required = [] } = described ?? {}
  if (properties === undefined) return undefined
  const fields = Object.entries(properties)
  return Object.fromEntries(fields.map(([name, field]) => [name, typeOf(field) + (required.includes(name) ? '' : '?')]))
}

function typeOf(field: JsonSchema): string {
  const values = field.enum ?? ('const' in field ? [field.const] : undefined)
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ')
  const types = (field.anyOf ?? field.oneOf)?.map(typeOf) ?? [field.type ?? UNKNOWN_TYPE].flat()
  return [...new Set(types.map((type) => (type === 'integer' ? 'number' : type)))].join(' | ')
}
