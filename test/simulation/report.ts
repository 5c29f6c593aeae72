import type { Verdict } from './simulation.js'

/** What went wrong, in what graph, and how to see it again. */
export function reportOn(seed: number, { graph, problems, history }: Verdict, store = 'sqlite'): string {
  const givers = graph.givers.map(({ scripts, ...giver }) => ({ ...giver, instances: scripts.length }))
  const counts = new Map<string, number>()
  const mishaps = history.filter(({ event }) => event.includes(':') || !counts.set(event, (counts.get(event) ?? 0) + 1))
  return [
    `Seed ${seed} failed. Replay it with: npm run faults -- --from ${seed} --seeds 1${store === 'sqlite' ? '' : ` --store ${store}`}`,
    ...problems,
    `The graph${graph.idles ? ', whose givers go idle' : ''}:`,
    ...[...givers, ...graph.nodes].map((part) => `  ${JSON.stringify(part)}`),
    `What befell it: ${mishaps.map(({ atMs, event }) => `${event} at ${atMs} ms`).join('; ')}.`,
    `Calls to the store: ${[...counts].map(([fault, count]) => `${fault} × ${count}`).join(', ') || 'none failed'}.`,
  ].join('\n')
}
