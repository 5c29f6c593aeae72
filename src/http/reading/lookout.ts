import type { Session } from '../../client/session.js'
import type { View } from '../../store/store.js'
import { headOf } from '../../store/view.js'

/** What one reader knows of the store. */
export class Outlook {
  private wake: (() => void) | undefined

  constructor(
    public view: View,
    private readonly stream: string,
    /** Throws if the reader may not go on. */
    private readonly check: (view: View) => void,
    readonly over: AbortController,
  ) {
    over.signal.addEventListener('abort', () => this.wake?.())
  }

  /** Resolves once the stream has changed since that view. */
  async after(known: View): Promise<View> {
    const { signal } = this.over
    const { seq, clears } = headOf(known, this.stream)
    for (;;) {
      signal.throwIfAborted()
      const head = headOf(this.view, this.stream)
      if (head.seq !== seq || head.clears !== clears) return this.view
      await new Promise<void>((resolve) => {
        this.wake = resolve
      })
    }
  }

  /** Even a reader that has stalled is ended, so none outlasts its token. */
  see(view: View): void {
    try {
      this.check(view)
      this.view = view
      this.wake?.()
    } catch (error) {
      this.over.abort(error)
    }
  }
}

/** Watches the store once for all readers, so that those who wait cost it nothing. */
export class Lookout {
  private readonly outlooks = new Set<Outlook>()
  private watching: AbortController | undefined

  constructor(private readonly session: Session) {}

  get count(): number {
    return this.outlooks.size
  }

  add(outlook: Outlook): void {
    this.outlooks.add(outlook)
    if (this.watching) this.showLatest(outlook)
    else void this.watch()
  }

  delete(outlook: Outlook): void {
    this.outlooks.delete(outlook)
    if (this.outlooks.size > 0) return
    this.watching?.abort()
    this.watching = undefined
  }

  endAll(reason: unknown): void {
    for (const { over } of this.outlooks) over.abort(reason)
  }

  private async watch(): Promise<void> {
    this.watching = new AbortController()
    const { signal } = this.watching
    try {
      for await (const view of this.session.views(signal, Number.POSITIVE_INFINITY)) {
        for (const outlook of this.outlooks) {
          // A reader that has just come may know of more than this view does.
          if (view.now > outlook.view.now) outlook.see(view)
          else if (view !== outlook.view) this.showLatest(outlook)
        }
      }
    } catch (error) {
      if (signal.aborted) return
      this.watching = undefined
      this.endAll(error)
    }
  }

  /** If that fails, the watch meets the same fault. */
  private showLatest(outlook: Outlook): void {
    this.session.nextView().then(
      (view) => outlook.see(view),
      () => {},
    )
  }
}
