import type { Ordering } from '../../model/collection.js'

export function listed(names: readonly string[]): string {
  return names.map((name) => JSON.stringify(name)).join(', ')
}

export function shownOrder(order: readonly Ordering[]): string {
  return order.map(({ field, descending }) => JSON.stringify(field) + (descending ? ' descending' : '')).join(', ')
}
