import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { type Printed, Sandbox } from '../cli/sandbox.js'
import { example, near, RESULTS, resultsOfSample } from '../workflow/cluster-trace.js'
import { publicData } from './data.js'

function run(printed: string[], ...flags: string[]): Promise<Printed[]> {
  const prints = printed.flatMap((collection) => ['--print', collection])
  return new Sandbox().records('workflow', 'run', example('cluster-trace.ts'), '--nodes', '2', ...prints, ...flags)
}

test('the sample gives what a plain loop does', async () => {
  expect(await run(RESULTS)).toEqual(resultsOfSample())
})

test("Google's trace gives the values that were worked out for it", async ({ skip }) => {
  const trace = publicData('google-trace/task-events-part0.csv.gz', skip)
  const expected = JSON.parse(readFileSync(publicData('google-trace/expected-part0.json', skip), 'utf8'))
  const both = (pick: (request: Printed) => unknown) => ({
    cpu: pick(expected.cpu_request),
    memory: pick(expected.memory_request),
  })
  expect(
    await run(
      RESULTS.filter((name) => name !== 'ratios'),
      '--arg',
      `input=${trace}`,
    ),
  ).toEqual([
    both(({ median }) => median),
    both(({ min, max }) => ({ min, max })),
    both(({ count, mean, population_variance }) => ({ count, mean: near(mean), variance: near(population_variance) })),
    ...Object.entries<Printed>(expected.by_event_type).map(([type, group]) => ({
      ...group,
      event_type: Number(type),
      mean_ratio: near(group.mean_ratio),
    })),
    { highest: expected.highest_mean_ratio_event_type, lowest: expected.lowest_mean_ratio_event_type },
  ])
})
