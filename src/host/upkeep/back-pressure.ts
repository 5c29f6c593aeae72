import { consumersOf } from '../../manager/graph.js'
import { holdsBack, type Written } from '../../manager/lag.js'
import type { ModuleSpec } from '../../model/catalog.js'
import type { Fence, Step } from '../../model/step.js'
import type { Outcome, View } from '../../store/store.js'
import { runtimeOf } from '../../store/view.js'
import { awaitsTable } from '../upstream.js'

interface Hold {
  fence: Fence
  written: Written[]
  release(): void
}

/** The first of these modules that is further behind in a stream than its `maxLag` allows, and will catch up. */
export function laggardIn(view: View, hosted: readonly ModuleSpec[], written: Written): string | undefined {
  const maxLag = maxLagOf(view, written.stream)
  if (maxLag === undefined) return undefined
  return consumersOf(written.stream, hosted).find((spec) => {
    const { instances, terminated } = runtimeOf(view, spec.name)!
    const consumer = { spec, instances, awaitsTable: !spec.paused && awaitsTable(spec, [...hosted], view) }
    return !terminated && holdsBack(consumer, written, maxLag, view.catalog.modules)
  })?.name
}

function maxLagOf({ catalog }: View, stream: string): number | undefined {
  return catalog.streams.find(({ name }) => name === stream)?.maxLag
}

/** Keeps the news of a commit from its instance while a consumer of what it wrote is too far behind. */
export class BackPressure {
  private readonly holds = new Set<Hold>()
  private latest: { view: View; hosted: readonly ModuleSpec[] } | undefined

  get holding(): boolean {
    return this.holds.size > 0
  }

  /** Judged by the latest view, in which consumers are never further on than they are: follow a hold with `review`. */
  hold({ fence }: Step, outcome: Outcome): Promise<void> | undefined {
    if (this.latest === undefined || outcome.kind !== 'committed') return undefined
    const written = outcome.entries
      .filter(({ count }) => count > 0)
      .map(({ stream, offset, count }) => ({ stream, offset: offset + count, producer: fence.module }))
    if (!this.mustWait(written)) return undefined
    return new Promise((release) => this.holds.add({ fence, written, release }))
  }

  /** `hosted` are the consumers that count, and a producer `isGoing` until it is told to stop. */
  review(view: View, hosted: readonly ModuleSpec[], isGoing: (fence: Fence) => boolean): void {
    this.latest = { view, hosted }
    for (const hold of this.holds) {
      if (isGoing(hold.fence) && this.mustWait(hold.written)) continue
      this.holds.delete(hold)
      hold.release()
    }
  }

  /** Releases all, and holds nothing more. */
  lift(): void {
    this.latest = undefined
    for (const { release } of this.holds) release()
    this.holds.clear()
  }

  private mustWait(written: Written[]): boolean {
    const { view, hosted } = this.latest!
    return written.some((each) => laggardIn(view, hosted, each) !== undefined)
  }
}
