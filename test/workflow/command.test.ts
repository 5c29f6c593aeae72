import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { ndjson, recordsIn, Sandbox } from '../cli/sandbox.js'
import { heldIn } from './kit.js'

const ODD = 'x"] --> <b>|\u001b[2J\n`y`'
const FILES = {
  'orders.ndjson': ndjson(['a', 'b', 'a', 'a'].map((shop, amount) => ({ shop, amount, [ODD]: 1 }))),
  'sales.ts': `import { defineWorkflow } from 'watershed-streams'
    export default defineWorkflow({
      name: 'sales',
      args: { fail: false },
      collections: { orders: { file: 'orders.ndjson' }, totals: { temporary: true } },
      activities: {
        total: { input: 'orders', output: 'totals', select: ['amount', ${JSON.stringify(ODD)}], groupBy: ['shop'],
          async group(orders, { key, emit }) {
            await new Promise((resolve) => setTimeout(resolve, 100))
            emit({ ...key, total: [...orders].reduce((sum, { amount }) => sum + amount, 0) })
          } },
        report: { input: 'totals', output: 'report', each(row, { emit, args }) { if (args.fail) throw new Error('no report'); emit(row) } },
      },
    })`,
}

test('a plan is printed as text, JSON and Mermaid, in which odd names stay text, and leaves nothing', async () => {
  const sandbox = new Sandbox(FILES)
  const plan = ['workflow', 'plan', 'sales.ts', '--nodes', '4']
  const { stdout: text } = await sandbox.ok(...plan)
  expect(text).toMatch(/Stage 1\n {2}total: group, 2 replicas, orders → totals\n.*min\(2 groups, 4 nodes\)/)
  expect(text).toContain('Shares: 3 + 1 objects.')
  expect(text).toContain('Stage 2\n  report: each, up to 4 replicas')
  expect(text).not.toContain('\u001b')
  expect((await sandbox.json(...plan)).activities).toMatchObject([
    { name: 'total', replicas: 2, select: ['amount', ODD, 'shop'] },
    { name: 'report', after: ['total'], shares: null },
  ])
  const { stdout: mermaid } = await sandbox.ok(...plan, '--format', 'mermaid')
  expect(mermaid.replaceAll(/"(?:[\w .,:/#;-]|<br>)*"/g, '…').split(/\n\s*/)).toEqual([
    ...['flowchart TD', 'c0[(…)]', 'c1[(…)]', 'c2[(…)]'],
    ...['a0[…]', 'c0 -->|…| a0', 'a0 --> c1', 'a1[…]', 'c1 --> a1', 'a1 --> c2', ''],
  ])
  expect(mermaid.replaceAll(/#(\d+);/g, (_, code) => String.fromCodePoint(code))).toContain(ODD)
  expect([existsSync(sandbox.path('.watershed')), sandbox.temporaryStores()]).toEqual([false, []])
  expect((await sandbox.ok(...plan, '--mermaid')).stdout).toBe(mermaid)
})

test('an unknown collection or field is refused by name before any work', async () => {
  const sandbox = new Sandbox({
    ...FILES,
    'collection.ts': FILES['sales.ts'].replace("input: 'totals'", "input: 'totlas'"),
    'field.ts': FILES['sales.ts'].replace("['shop']", "['shpo']"),
  })
  for (const [file, message] of [
    ['collection.ts', /"report" reads "totlas".*"totals"/],
    ['field.ts', /"shpo" in "groupBy".*"shop"/],
  ] as const)
    expect(await sandbox.call('workflow', 'run', file)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    })
  expect(await sandbox.json('workflow', 'list')).toEqual([])
})

test('a run ends with its makespan, node-seconds and cost, and can be listed and removed', async () => {
  const sandbox = new Sandbox(FILES)
  const run = ['workflow', 'run', 'sales.ts', '--nodes', '2']
  const { stdout, stderr } = await sandbox.ok(...run, '--price', '1800', '--print', 'totals', '--json')
  const [a, b, ...rest] = stdout.split('\n')
  const totals = [
    { shop: 'a', total: 5 },
    { shop: 'b', total: 1 },
  ]
  expect(recordsIn(`${a}\n${b}`)).toEqual(totals)
  const { makespanSeconds, nodeSeconds, cost } = JSON.parse(rest.join('\n'))
  // Two calls slept for 0.1 s each, and two nodes cannot work for more than twice the makespan.
  expect(nodeSeconds).toBeGreaterThan(0.19)
  expect(nodeSeconds).toBeLessThan(2 * makespanSeconds)
  expect(cost).toBeCloseTo(nodeSeconds / 2, 9)
  expect(stderr).toContain('total: 4 objects in, 2 out, 2 replicas')
  expect(stderr).toContain(
    `makespan ${makespanSeconds.toFixed(2)} s on 2 nodes, ${nodeSeconds.toFixed(2)} node-seconds, cost `,
  )
  expect(await sandbox.json('workflow', 'list')).toMatchObject([
    { name: 'sales', state: 'done', makespanSeconds, nodeSeconds },
  ])

  expect((await sandbox.call(...run, '--arg', 'fail=true')).status).toBe(1)
  const listed = await sandbox.ok('workflow', 'list')
  expect(listed.stdout).toMatch(/sales\W+failed.*report: failed, 0 of 2/)
  expect(listed.stderr).toContain('no report')
  expect((await sandbox.call('workflow', 'remove', 'sale')).stderr).toMatch(/no workflow "sale".*"sales"/)
  await sandbox.ok('workflow', 'remove', 'sales')
  expect(await sandbox.json('workflow', 'list')).toEqual([])
  expect(await heldIn(sandbox.path('.watershed'))).toEqual({ streams: ['report'], modules: [] })
  expect(await sandbox.records('read', 'report')).toEqual(totals)
})
