import type { ComponentChildren } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { matching, SearchField } from '../parts/field.js'
import { Icon } from '../parts/icon.js'
import { DIRECTIONS, heedPointer, nodeTowards } from './gestures.js'
import { edgeIdOf, type Layout, layoutOf, type Size } from './layout.js'
import { Viewport } from './viewport.js'

const OPENING_SCALE_MIN = 0.2
const ZOOM_STEP = 1.3
const PAN_PIXELS = 80
/** The browser repaints every moving edge in each frame. */
const MOVING_EDGES_MAX = 80

export interface GraphNode extends Size {
  id: string
  name: string
  class: string
  href?: string
  /** For those who cannot see `body`. */
  label: string
  body: ComponentChildren
}

export interface GraphEdge {
  from: string
  to: string
  /** Records each second. */
  rate: number
  tone?: string
}

interface Props {
  label: string
  nodes: GraphNode[]
  edges: GraphEdge[]
}

/** By label: each graph as it was left, for whoever comes back to it from a module. */
const left = new Map<string, { shape: string; layout: Layout; restore?: ReturnType<Viewport['saved']> }>()

const paceOf = (rate: number): string => (rate >= 1000 ? 'fast' : rate >= 20 ? 'steady' : 'slow')

export function Canvas({ label, nodes, edges }: Props) {
  const frame = useRef<HTMLDivElement>(null)
  const viewport = useRef<Viewport>(null)
  const [wanted, setWanted] = useState('')
  const [focused, setFocused] = useState<string>()
  const [pointed, setPointed] = useState<string>()
  const shape = [...nodes.map(({ id }) => id), ...edges.map(edgeIdOf)].join('\n')
  if (left.get(label)?.shape !== shape) left.set(label, { shape, layout: layoutOf({ nodes, edges }) })
  const { layout, restore } = left.get(label)!
  const found = matching(nodes, wanted)
  const lit = new Set(found)
  const entry = focused !== undefined && layout.boxes.has(focused) ? focused : nodes[0]?.id
  const flowing = edges.filter(({ rate }) => rate > 0)

  useLayoutEffect(() => {
    const over = new AbortController()
    viewport.current = new Viewport(frame.current!, frame.current!.firstElementChild as HTMLElement)
    heedPointer(frame.current!, viewport.current, over.signal)
    restore?.(viewport.current)
    return () => {
      left.get(label)!.restore = viewport.current!.saved()
      over.abort()
    }
  }, [])
  useLayoutEffect(() => {
    const sizing = new ResizeObserver(
      () => viewport.current!.hasMoved || viewport.current!.fit(layout, OPENING_SCALE_MIN),
    )
    sizing.observe(frame.current!)
    return () => sizing.disconnect()
  }, [layout])

  function focus(id: string | undefined): void {
    const index = nodes.findIndex((node) => node.id === id)
    frame.current!.querySelectorAll<HTMLElement>('.node')[index]?.focus({ preventScroll: true })
  }

  function find(text: string): void {
    setWanted(text)
    const [best] = text.trim() === '' ? [] : matching(nodes, text)
    if (best) viewport.current!.reveal(layout.boxes.get(best.id)!)
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event
    const way = DIRECTIONS[key]
    if (ctrlKey || metaKey || altKey) return
    if (way && shiftKey) viewport.current!.pan(-way.x * PAN_PIXELS, -way.y * PAN_PIXELS)
    else if (way) focus(nodeTowards(layout, entry!, way))
    else if ('+=-'.includes(key)) viewport.current!.zoom(key === '-' ? 1 / ZOOM_STEP : ZOOM_STEP)
    else if (key === '0') viewport.current!.fit(layout)
    else return
    event.preventDefault()
  }

  return (
    <section class="card graph" aria-label={label}>
      <div class="graph-find">
        <SearchField label="Find in the graph" value={wanted} onInput={find} onEnter={() => focus(found[0]?.id)} />
        <output>{wanted.trim() !== '' && `${found.length} found`}</output>
      </div>
      <div ref={frame} class="frame">
        <div class="plane">
          <svg
            class={flowing.length > MOVING_EDGES_MAX ? 'edges' : 'edges moving'}
            width={layout.width}
            height={layout.height}
            aria-hidden="true"
          >
            <marker
              id="head"
              viewBox="0 0 6 6"
              refX="5"
              refY="3"
              markerWidth="7"
              markerHeight="7"
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0 0l6 3-6 3z" />
            </marker>
            {edges.map((edge) => {
              const { from, to, rate, tone = '' } = edge
              const id = edgeIdOf(edge)
              return (
                <g key={id} class={`edge ${tone} ${pointed === from || pointed === to ? 'near' : ''}`}>
                  <path d={layout.paths.get(id)} marker-end="url(#head)" />
                  {rate > 0 && <path class={`flow ${paceOf(rate)}`} d={layout.paths.get(id)} />}
                </g>
              )
            })}
          </svg>
          {nodes.map((node) => {
            const box = layout.boxes.get(node.id)!
            const { x, y, width, height } = box
            return (
              <a
                key={node.id}
                class={`node ${node.class} ${lit.has(node) ? '' : 'dimmed'}`}
                style={{
                  left: `${x - width / 2}px`,
                  top: `${y - height / 2}px`,
                  width: `${width}px`,
                  height: `${height}px`,
                }}
                href={node.href}
                title={node.name}
                aria-label={node.label}
                tabIndex={node.id === entry ? 0 : -1}
                onKeyDown={onKeyDown}
                onPointerEnter={() => setPointed(node.id)}
                onPointerLeave={() => setPointed(undefined)}
                onFocus={({ currentTarget }) => {
                  setFocused(node.id)
                  if (currentTarget.matches(':focus-visible')) viewport.current!.reveal(box)
                }}
              >
                {node.body}
              </a>
            )
          })}
        </div>
      </div>
      <div class="graph-zoom">
        <button
          type="button"
          aria-label="Zoom out"
          title="Zoom out (-)"
          onClick={() => viewport.current!.zoom(1 / ZOOM_STEP)}
        >
          <Icon name="minus" />
        </button>
        <button
          type="button"
          aria-label="Zoom in"
          title="Zoom in (+)"
          onClick={() => viewport.current!.zoom(ZOOM_STEP)}
        >
          <Icon name="plus" />
        </button>
        <button type="button" aria-label="Show all" title="Show all (0)" onClick={() => viewport.current!.fit(layout)}>
          <Icon name="fit" />
        </button>
      </div>
    </section>
  )
}
