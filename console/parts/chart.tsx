import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import uPlot from 'uplot'
import { clock } from '../format.js'
import { GAP_MS } from '../live/history.js'

const SPAN_MS_MIN = 30_000
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => [1, 2, 5].map((step) => step * 10 ** power))

interface Props<S> {
  title: string
  samples: readonly S[]
  lines: { label: string; of(sample: S): number | null }[]
  format(value: number): string
  stepped?: boolean
}

function dataOf<S extends { at: number }>({ samples, lines }: Props<S>): uPlot.AlignedData {
  const points = samples.flatMap((sample, index): [number, S | null][] => {
    const isAfterGap = index > 0 && sample.at - samples[index - 1]!.at > GAP_MS
    return isAfterGap
      ? [
          [sample.at - 1, null],
          [sample.at, sample],
        ]
      : [[sample.at, sample]]
  })
  return [points.map(([at]) => at), ...lines.map(({ of }) => points.map(([, sample]) => sample && of(sample)))]
}

/** A canvas knows nothing of the theme, so its colours are read from elements at each drawing. */
function optionsOf<S>({ lines, format, stepped }: Props<S>, figure: HTMLElement): uPlot.Options {
  const colourOf = (index: number): string => getComputedStyle(figure.querySelectorAll('.swatch')[index]!).color
  const axis: uPlot.Axis = {
    font: `10px ${getComputedStyle(figure).fontFamily}`,
    stroke: () => getComputedStyle(figure.querySelector('.plot')!).color,
    grid: { width: 1, stroke: () => getComputedStyle(figure).borderTopColor },
    ticks: { show: false },
  }
  return {
    width: 0,
    height: 0,
    ms: 1,
    padding: [8, 22, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false }, sync: { key: 'charts' } },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - SPAN_MS_MIN), last] },
      y: { range: (_, _least, most) => [0, Math.max(most * 1.15, stepped ? most + 1 : 1)] },
    },
    axes: [
      { ...axis, size: 24, space: 80, grid: { show: false }, values: (_, times) => times.map(clock) },
      { ...axis, size: 54, space: 28, incrs: WHOLE_STEPS, values: (_, values) => values.map(format) },
    ],
    series: [
      {},
      ...lines.map((_, index) => ({
        width: 1.5,
        stroke: () => colourOf(index),
        fill: index === 0 ? () => colourOf(index).replace(')', ', 0.1)') : undefined,
        points: { show: false },
        paths: stepped ? uPlot.paths.stepped!({ align: 1 }) : undefined,
      })),
    ],
  }
}

export function Chart<S extends { at: number }>(props: Props<S>) {
  const figure = useRef<HTMLElement>(null)
  const plot = useRef<uPlot>(null)
  const [pointed, setPointed] = useState<number | null>(null)
  const data = dataOf(props)

  useLayoutEffect(() => {
    const box = figure.current!.querySelector<HTMLElement>('.plot')!
    const hooks = { setCursor: [({ cursor }: uPlot) => setPointed(cursor.idx ?? null)] }
    const made = new uPlot({ ...optionsOf(props, figure.current!), hooks }, data, box)
    const sizing = new ResizeObserver(() => made.setSize({ width: box.clientWidth, height: box.clientHeight }))
    sizing.observe(box)
    const redraw = (): void => made.redraw(false, true)
    const [scheme, switching] = [matchMedia('(prefers-color-scheme: dark)'), new MutationObserver(redraw)]
    scheme.addEventListener('change', redraw)
    switching.observe(document.documentElement, { attributeFilter: ['data-theme'] })
    plot.current = made
    return () => {
      scheme.removeEventListener('change', redraw)
      switching.disconnect()
      sizing.disconnect()
      made.destroy()
    }
  }, [])
  useLayoutEffect(() => plot.current!.setData(data), [props.samples])

  return (
    <figure ref={figure} class="card chart" aria-label={props.title}>
      <figcaption>
        <h2>{props.title}</h2>
        {props.lines.map(({ label }, index) => {
          const value = (data[index + 1] as (number | null)[]).at(pointed ?? -1)
          return (
            <span class="reading">
              <strong>{typeof value === 'number' ? props.format(value) : '–'}</strong>
              <i class={`swatch line-${index}`} />
              {label}
            </span>
          )
        })}
      </figcaption>
      <div class="plot" />
    </figure>
  )
}
