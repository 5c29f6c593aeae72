import type { Verdict } from './simulation.js'

/** What went wrong, in what graph, and how to see it again. */
export function reportOn(seed: number, { graph, problems, history }: Verdict, store = 'sqlite'): string {
  const givers = graph.givers.map(({ scripts, ...giver }) => ({ ...giver, instances: scripts.length }))
  return [
    `Seed ${seed} failed. Replay it with: npm run faults -- --from ${seed} --seeds 1${store === 'sqlite' ? '' : ` --store ${store}`}`,
    ...problems,
    `The graph${graph.idles ? ', whose givers go idle' : ''}:`,
    ...[...givers, ...graph.nodes].map((part) => `  ${JSON.stringify(part)}`),
    `What befell it: ${history.map(({ atMs, event }) => `${event} at ${atMs} ms`).join('; ')}.`,
  ].join('\n')
}
