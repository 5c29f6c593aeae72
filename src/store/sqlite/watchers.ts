type Listener = (change: { outside: boolean }) => void

/** Tells listeners of changes on the next turn of the event loop: merged, and after the changer has had its answer. */
export class Watchers {
  // Wrapped, so that one function may be registered twice.
  readonly #watchers = new Set<{ listener: Listener }>()
  readonly #due = new Set<boolean>()

  get any(): boolean {
    return this.#watchers.size > 0
  }

  add(listener: Listener): () => void {
    const watcher = { listener }
    this.#watchers.add(watcher)
    return () => void this.#watchers.delete(watcher)
  }

  clear(): void {
    this.#watchers.clear()
  }

  notify({ outside }: { outside: boolean }): void {
    if (!this.any || this.#due.has(outside)) return
    this.#due.add(outside)
    setImmediate(() => {
      this.#due.delete(outside)
      for (const watcher of [...this.#watchers]) {
        if (this.#watchers.has(watcher)) watcher.listener({ outside })
      }
    })
  }
}
