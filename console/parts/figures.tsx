import type { ComponentChildren } from 'preact'
import { percent } from '../format.js'

const SPARK_SAMPLES = 60

const TONES: Record<string, string> = {
  running: 'good',
  done: 'good',
  starting: 'info',
  waiting: 'info',
  bottleneck: 'warn',
  failing: 'bad',
  failed: 'bad',
  halted: 'bad',
}

export const toneOf = (state: string): string => TONES[state] ?? 'plain'

export function Badge({ state }: { state: string }) {
  return <span class={`badge ${toneOf(state)}`}>{state}</span>
}

export function Meter({ share, label }: { share: number; label: string }) {
  return (
    <span class="meter">
      <progress value={Math.min(1, share)} aria-label={label} />
      {percent(share)}
    </span>
  )
}

/** The last minute's shape, from zero up. */
export function Sparkline<S>({
  samples = [],
  of,
}: {
  samples: readonly S[] | undefined
  of(sample: S): number | null
}) {
  const values = samples.slice(-SPARK_SAMPLES).flatMap((sample) => of(sample) ?? [])
  if (values.length < 2) values.splice(0, 1, values[0] ?? 0, values[0] ?? 0)
  const top = Math.max(...values) || 1
  const line = values.map(
    (value, at) => `${((100 * at) / (values.length - 1)).toFixed(1)},${(19 - (16 * value) / top).toFixed(1)}`,
  )
  return (
    <svg class="sparkline" viewBox="0 0 100 20" preserveAspectRatio="none" aria-hidden="true">
      <polygon points={`0,20 ${line.join(' ')} 100,20`} />
      <polyline points={line.join(' ')} />
    </svg>
  )
}

export function Stat({ label, value, children }: { label: string; value: string; children?: ComponentChildren }) {
  return (
    <div class="stat">
      <span class="label">{label}</span>
      <strong>{value}</strong>
      {children}
    </div>
  )
}

/** Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  )
}
