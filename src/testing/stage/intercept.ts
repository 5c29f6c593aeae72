import type { Store } from '../../store/store.js'

/** The store, with some of its calls replaced. */
export function intercept(store: Store, calls: Partial<Store>): Store {
  return new Proxy(store, {
    get(_, name: keyof Store) {
      const member = calls[name] ?? store[name]
      return typeof member === 'function' ? member.bind(store) : member
    },
  })
}
