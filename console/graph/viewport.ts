import type { Point, Size } from './layout.js'

const MARGIN = 28
const SCALE_MIN = 0.01
const SCALE_MAX = 2
const FIT_SCALE_MAX = 1.1
const PART_SCALE = 0.8
/** Below this, figures cannot be read, and nodes show only their names. */
const DETAIL_SCALE_MIN = 0.55

/** Pans and zooms a plane within its frame. It moves the element itself, so that a drag renders nothing. */
export class Viewport {
  /** Until it has, the view follows the size of the frame and of the graph. */
  hasMoved = false
  private x = 0
  private y = 0
  private scale = 1

  constructor(
    private readonly frame: HTMLElement,
    private readonly plane: HTMLElement,
  ) {}

  /** What does not fit at `scaleMin` is shown in part, large enough to read, from its left edge. */
  fit({ width, height }: Size, scaleMin = 0): void {
    const { clientWidth, clientHeight } = this.frame
    const fitting = Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height, FIT_SCALE_MAX)
    const scale = fitting >= scaleMin ? fitting : PART_SCALE
    this.set(Math.max(MARGIN, (clientWidth - width * scale) / 2), (clientHeight - height * scale) / 2, scale)
    this.hasMoved = false
  }

  /** Gives a way to put another viewport where this one is, if it has been moved. */
  saved(): ((other: Viewport) => void) | undefined {
    const { x, y, scale } = this
    return this.hasMoved ? (other) => other.set(x, y, scale) : undefined
  }

  pan(byX: number, byY: number): void {
    this.set(this.x + byX, this.y + byY, this.scale)
  }

  /** About a point of the window, or else the middle of the frame. */
  zoom(factor: number, about?: Point): void {
    const { left, top, width, height } = this.frame.getBoundingClientRect()
    const [x, y] = about ? [about.x - left, about.y - top] : [width / 2, height / 2]
    const scale = Math.min(SCALE_MAX, Math.max(SCALE_MIN, this.scale * factor))
    this.set(x - ((x - this.x) * scale) / this.scale, y - ((y - this.y) * scale) / this.scale, scale)
  }

  /** Unless it can be read already. */
  reveal(box: Point & Size): void {
    const { clientWidth, clientHeight } = this.frame
    const isInside = (at: number, size: number, room: number): boolean => at - size / 2 >= 0 && at + size / 2 <= room
    const isFar = this.scale < DETAIL_SCALE_MIN
    const isShown =
      isInside(this.x + box.x * this.scale, box.width * this.scale, clientWidth) &&
      isInside(this.y + box.y * this.scale, box.height * this.scale, clientHeight)
    if (isShown && !isFar) return
    const scale = isFar ? 1 : this.scale
    this.set(clientWidth / 2 - box.x * scale, clientHeight / 2 - box.y * scale, scale)
  }

  private set(x: number, y: number, scale: number): void {
    Object.assign(this, { x, y, scale, hasMoved: true })
    this.plane.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`
    this.plane.toggleAttribute('data-far', scale < DETAIL_SCALE_MIN)
  }
}
