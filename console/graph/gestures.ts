import type { Layout, Point } from './layout.js'
import type { Viewport } from './viewport.js'

const DRAG_PIXELS_MIN = 4

export const DIRECTIONS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
}

/** Dragging pans; the wheel and a pinch zoom. */
export function heedPointer(frame: HTMLElement, viewport: Viewport, signal: AbortSignal): void {
  const pointers = new Map<number, Point>()
  const on = <K extends keyof HTMLElementEventMap>(type: K, heed: (event: HTMLElementEventMap[K]) => void): void =>
    frame.addEventListener(type, heed, { signal, passive: false })
  const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y)

  on('pointerdown', ({ pointerId, button, x, y }) => button === 0 && pointers.set(pointerId, { x, y }))
  on('pointermove', ({ pointerId, x, y }) => {
    const last = pointers.get(pointerId)
    if (!last || (!frame.hasPointerCapture(pointerId) && distance(last, { x, y }) < DRAG_PIXELS_MIN)) return
    // With the capture, a drag that began on a node does not end as a click on it.
    frame.setPointerCapture(pointerId)
    const [, other] = [...pointers].find(([id]) => id !== pointerId) ?? []
    if (other) viewport.zoom(distance(other, { x, y }) / (distance(other, last) || 1), other)
    else viewport.pan(x - last.x, y - last.y)
    pointers.set(pointerId, { x, y })
  })
  for (const type of ['pointerup', 'pointercancel', 'pointerleave'] as const)
    on(type, ({ pointerId }) => pointers.delete(pointerId))
  on('dragstart', (event) => event.preventDefault())
  on('wheel', (event) => {
    event.preventDefault()
    // A pinch on a touchpad comes as small turns, with the Control key.
    viewport.zoom(2 ** (-Math.max(-100, Math.min(100, event.deltaY * (event.ctrlKey ? 6 : 1))) / 400), event)
  })
}

/** The node to which an arrow key leads: the nearest that way, with a step aside counting double. */
export function nodeTowards({ boxes }: Layout, from: string, way: Point): string | undefined {
  const start = boxes.get(from)!
  const ahead = [...boxes].flatMap(([id, { x, y }]) => {
    const along = (x - start.x) * way.x + (y - start.y) * way.y
    const aside = Math.abs((x - start.x) * way.y + (y - start.y) * way.x)
    return along > 0 ? [{ id, cost: along + 2 * aside }] : []
  })
  return ahead.sort((a, b) => a.cost - b.cost)[0]?.id
}
