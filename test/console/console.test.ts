import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Page } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import type { Watershed } from '../../dist/index.js'
import { eventually, numbered, range, test } from '../engine/kit.js'
import { button, describeInChromium, go, open, shows } from './browser.js'

const MARKUP = '<img src=x onerror=alert(1)></pre><script>alert(2)</script>'

const adminOf = async (ws: Watershed): Promise<string> => (await ws.createToken({ admin: true })).token
const node = (page: Page, label: string) => page.locator(`.node[aria-label^="${label}"]`)
const fact = (page: Page, term: string) => page.locator('.facts > div', { hasText: term }).locator('dd')

async function expectOffsets(page: Page, oldestFirst: number[]): Promise<void> {
  await eventually(async () => {
    const shown = await page.locator('.records .offset').allTextContents()
    expect(shown.map((text) => Number(text.replaceAll(',', ''))).reverse()).toEqual(oldestFirst)
  })
}

/** The console under a prefix of another server, with no host. */
async function mounted(ws: Watershed): Promise<string> {
  const handle = ws.handler()
  const server = createServer((request, response) => {
    request.url = request.url!.replace('/ops/streams', '')
    handle(request, response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/ops/streams/`
}

describeInChromium('the console', () => {
  test('takes a token from its link or its form, and shows only what that may see and do', async ({ lab, ws }) => {
    const url = await mounted(ws)
    const page = await open(url, await adminOf(ws))
    await shows(page, 'No modules yet')
    expect(page.url()).toBe(`${url}#/`)
    await page.reload()
    await shows(page, 'No modules yet')

    const ground = () => page.evaluate('getComputedStyle(document.body).backgroundColor')
    const light = await ground()
    await page.emulateMedia({ colorScheme: 'dark' })
    expect(await ground()).not.toBe(light)
    await button(page, 'Theme: system').click()
    await eventually(async () => expect(await ground()).toBe(light))

    await ws.add(
      lab.modules(`
        export const a = defineModule({ name: 'greet', input: 'visits', process() {} })
        export const b = defineModule({ name: 'pay', input: 'salaries', process() {} })`),
    )
    const reader = await ws.createToken({ read: ['visits*'] })
    await button(page, 'Sign out').click()
    await shows(page, 'npx watershed token create --admin')
    for (const [token, answer] of [
      ['wrong', 'The token is unknown'],
      [reader.token, 'read-only'],
    ]) {
      await page.getByLabel('Token').fill(token!)
      await page.keyboard.press('Enter')
      await shows(page, answer!)
    }
    await node(page, 'module greet').waitFor()
    expect(await page.locator('main').textContent()).not.toMatch(/pay|salaries/)
    await node(page, 'module greet').click()
    await shows(page, 'It has printed nothing')
    expect(await page.locator('main button').count()).toBe(0)

    await ws.revokeToken(reader.id)
    await page.getByLabel('Token').waitFor()
    expect(await page.evaluate('sessionStorage.length')).toBe(0)
  })

  test('marks the bottleneck and a failure, and gives the reasons for scaling', async ({ lab, ws, stderr: _ }) => {
    await ws.add(
      lab.modules(`
        export const queue = defineStream({ name: 'queue', maxLag: 2000 })
        export const held = defineModule({ name: 'held', input: 'in', output: queue, process: (r, { emit }) => emit(r) })
        export const slow = defineModule({ name: 'slow', input: queue, instances: { min: 1, max: 2 }, process: () => sleep(20) })
        export const broken = defineModule({ name: 'broken', input: 'in', onError: 'halt', process() { throw new Error('No luck') } })`),
    )
    for (const batch of range(100)) await ws.write('in', numbered(500, 500 * batch))
    const { url } = await ws.startHost({ port: 0, capacity: 8, name: 'first' })
    const page = await open(url!, await adminOf(ws))
    await node(page, 'module broken, halted').waitFor()
    const before = await node(page, 'module slow').boundingBox()
    await node(page, 'module slow, bottleneck').waitFor()
    await page.locator('.edge.warn .flow').waitFor({ state: 'attached' })
    expect((await lab.status('held')).lag).toBeGreaterThan(0)
    await node(page, 'module held, running').waitFor()
    expect(await node(page, 'module slow').boundingBox()).toEqual(before)
    await shows(page.getByLabel('Needs attention'), 'No luck')

    await go(page, 'modules/slow?tab=scaling')
    await shows(page, '1 → 2')
    await shows(page, (await lab.status('slow')).decision!.reason)
    await shows(page.getByRole('figure', { name: 'Throughput' }), /[1-9]\d*\/s/)
    await shows(page.getByRole('figure', { name: 'Latency' }), /\d m?s/)
    await shows(page.getByRole('figure', { name: 'Instances' }), /^2$/)
    await go(page, 'hosts')
    await shows(page.getByRole('region', { name: 'first' }).getByRole('row', { name: 'slow' }), '2 of 2')
  })

  test('shows the logs, state and dead letters of a module, and operates it', async ({ lab, ws, stderr: _ }) => {
    await ws.add(
      lab.modules(`
        export const count = defineModule({
          name: 'count', input: { stream: 'words', key: 'word' }, output: 'counts', state: () => ({ seen: 0 }),
          process({ word, bad }, { state, emit, log }) {
            if (bad && !fs.existsSync(here('mended'))) throw new Error('Bad ' + word)
            log('Saw ' + word)
            emit({ word, seen: ++state.seen })
          },
        })`),
    )
    await ws.write('words', [{ word: 'tea' }, { word: 'tea' }, { word: MARKUP }, { word: MARKUP, bad: true }])
    const { url } = await ws.startHost({ port: 0 })
    const page = await open(url!, await adminOf(ws))
    const showsAsText = async (text: string): Promise<void> => {
      await shows(page, text)
      expect(await page.locator('#console :is(img, script)').count()).toBe(0)
    }
    await node(page, 'module count').click()
    await showsAsText(`Saw ${MARKUP}`)

    await page.getByRole('link', { name: 'State' }).click()
    await showsAsText(`"${MARKUP}"`)
    await page.getByLabel('Key', { exact: true }).fill('tea')
    await page.keyboard.press('Enter')
    await shows(page, '1 key')
    await shows(page, '"seen": 2')

    await page.getByRole('link', { name: 'Dead letters' }).click()
    await showsAsText(`Bad ${MARKUP}`)
    lab.file('mended', '')
    await button(page, 'Redrive').click()
    await shows(page, 'Redrove 1 record.')
    await eventually(async () => expect(await ws.state('count', MARKUP)).toEqual({ seen: 2 }))

    await go(page, 'streams/counts')
    await page.locator('.records a', { hasText: 'word: "tea", seen: 2' }).click()
    await shows(page.getByRole('region', { name: 'Lineage' }), 'Written from outside')
    const steps = await page.locator('.lineage li').allTextContents()
    expect(steps).toEqual([expect.stringMatching(/^counts#.*count made it from$/s), expect.stringMatching(/^words#1/)])

    await go(page, 'modules/count')
    await button(page, 'Pause').click()
    await button(page, 'Resume').waitFor()
    expect((await lab.status('count')).state).toBe('paused')
    await button(page, 'Resume').click()
    await button(page, 'Scale').click()
    await page.getByRole('spinbutton').fill('100000')
    await page.keyboard.press('Enter')
    await shows(page.getByRole('dialog').getByRole('alert'), 'instances')
    await page.getByRole('spinbutton').fill('2')
    await page.keyboard.press('Enter')
    await shows(fact(page, 'Instances'), '2, fixed')
    expect((await lab.status('count')).state).not.toBe('paused')

    await button(page, 'Reprocess history').click()
    await shows(page, 'npx watershed reset count --outputs reset')
    await page.keyboard.press('Escape')
    await button(page, 'Remove').click()
    // The first button of the question is the harmless one.
    await page.keyboard.press('Enter')
    await page.getByRole('dialog').waitFor({ state: 'detached' })
    expect(await page.locator(':focus').textContent()).toBe('Remove')
    expect(await ws.modules()).toHaveLength(1)
    await button(page, 'Remove').click()
    await button(page, 'Remove it').click()
    await shows(page, 'Removed "count".')
    expect(await ws.modules()).toEqual([])
  })

  test('runs history into live records, filters them, pages back, and stays small in a flood', async ({ lab, ws }) => {
    await ws.add(lab.modules(`export const a = defineModule({ name: 'a', input: 'in', output: 'out', process() {} })`))
    const page = await open(await mounted(ws), await adminOf(ws))
    await go(page, 'streams/out')
    await shows(page, 'No records yet')
    await ws.write('out', [{ [MARKUP]: `\u202e${MARKUP}`, big: 2n ** 63n + 1n, at: new Date(0) }])
    await shows(page, `"${MARKUP}": "\\u202e${MARKUP}", big: 9223372036854775809, at: 1970-01-01T00:00:00.000Z`)
    await ws.reset('a', { outputs: 'reset' })
    await expectOffsets(page, [])

    const sevens = (count: number, first = 0) => range(count, first).map((n) => ({ n, rest: n % 7 }))
    await ws.write('out', sevens(1750))
    await page.reload()
    await expectOffsets(page, range(100, 1650))
    await shows(fact(page, 'rest'), 'number')
    await ws.write('out', sevens(7, 1750))
    await expectOffsets(page, range(107, 1650))

    const filter = async (text: string): Promise<void> => {
      await page.getByLabel('Filter').fill(text)
      await page.keyboard.press('Enter')
    }
    const matches = range(251).map((n) => 7 * n)
    await filter('rest = 0')
    await shows(page, 'A filter is a MongoDB query')
    await filter('{"rest": {"$nearly": 0}}')
    await shows(page.getByRole('alert'), '$nearly')
    await filter('{"rest": 0}')
    await expectOffsets(page, matches.slice(-100))
    await button(page, 'Load older').click()
    await expectOffsets(page, matches.slice(-200))
    await ws.write('out', sevens(7, 1757))
    await button(page, 'Load older').click()
    await expectOffsets(page, matches)
    await button(page, 'Go live').click()
    await expectOffsets(page, [...matches.slice(-99), 1757])

    await filter('')
    await expectOffsets(page, range(100, 1664))
    await ws.write('out', numbered(100_000))
    await shows(page.locator('.records'), '101,763')
    const count = await page.locator('.records li').count()
    expect(count).toBeLessThanOrEqual(200)
    await expectOffsets(page, range(count, 101_764 - count))

    await button(page, 'Freeze').focus()
    for (const key of ['Tab', 'ArrowDown', 'Enter']) await page.keyboard.press(key)
    await shows(page.getByRole('region', { name: 'Lineage' }), '#101,762')
    await button(page, 'Go live').waitFor()
  })

  test('says when its host is killed, and goes on with no record missed or doubled', async ({ lab, ws }) => {
    const start = async (port: number) => {
      const host = lab.program(`console.log((await ws.startHost({ port: ${port} })).url)`)
      return { host, url: await eventually(() => new URL(/http\S+/.exec(host.output())![0])) }
    }
    await ws.write('in', numbered(20))
    const { host, url } = await start(0)
    const page = await open(url.href, await adminOf(ws))
    await go(page, 'streams/in')
    await expectOffsets(page, range(20))
    host.child.kill('SIGKILL')
    await shows(page.getByRole('alert'), 'The host is not answering')
    // More than a fresh read would start with.
    await ws.write('in', numbered(130, 20))
    await start(Number(url.port))
    await shows(page.getByRole('status'), 'The console is live again')
    await ws.write('in', numbered(10, 150))
    await expectOffsets(page, range(160))
    expect(await page.getByRole('alert').count()).toBe(0)
  })

  test("shows a workflow's plan and progress", async ({ lab, ws }) => {
    await ws.write('in', numbered(10))
    const { url } = await ws.startHost({ port: 0 })
    const file = lab.modules(`
      import { defineWorkflow } from 'watershed-streams'
      export default defineWorkflow({ name: 'sums', activities: {
        copy: { input: 'in', output: 'copies', each: (object, { emit }) => emit(object) },
        add: { input: 'copies', output: 'sum', async all(objects, { emit }) { await gate('go'); emit({ n: objects.length }) } },
      } })`)
    const run = ws.runWorkflow(file, { nodes: 1 })
    const page = await open(url!, await adminOf(ws))
    await go(page, 'workflows')
    await page.getByRole('link', { name: 'sums' }).click()
    await node(page, 'activity add, running').waitFor()
    await shows(page.getByRole('row', { name: /^copy/ }), '10 of 10')
    await shows(page.getByRole('region', { name: 'Why this plan' }), /replica/)
    lab.file('go', '')
    await run
    await node(page, 'activity add, done').waitFor()
  })

  test('lays out 200 modules, and reaches any by keyboard', async ({ lab, ws }) => {
    const code = range(200).map((n) => {
      const input = n % 5 === 0 ? `raw-${Math.floor(n / 20)}` : `s${n - 1}`
      return `export const m${n} = defineModule({ name: 'm${n}', input: '${input}', output: 's${n}', process() {} })`
    })
    await ws.add(lab.modules(code.join('\n')))
    const page = await open(await mounted(ws), await adminOf(ws))
    await shows(page.getByLabel('Needs attention'), 'and 199 more')
    const boxes = await page
      .locator('.node')
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()))
    const overlaps = boxes.filter((a) =>
      boxes.some((b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom),
    )
    expect([boxes.length, overlaps]).toEqual([410, []])

    const focused = () => page.locator(':focus').getAttribute('title')
    await page.getByLabel('Find in the graph').fill('m137')
    await page.keyboard.press('Enter')
    expect(await focused()).toBe('m137')
    for (const key of ['ArrowRight', 'ArrowRight']) await page.keyboard.press(key)
    expect(await focused()).toBe('m138')
    const box = (await node(page, 'module m138').boundingBox())!
    expect(box.width).toBeGreaterThan(150)
    await page.mouse.move(box.x + 20, box.y + 20)
    await page.mouse.down()
    await page.mouse.move(box.x - 80, box.y + 70)
    await page.mouse.up()
    const dragged = { ...box, x: box.x - 100, y: box.y + 50 }
    expect(await node(page, 'module m138').boundingBox()).toEqual(dragged)
    await page.keyboard.press('Enter')
    await page.getByRole('heading', { name: 'm138' }).waitFor()
    await page.goBack()
    expect(await node(page, 'module m138').boundingBox()).toEqual(dragged)

    await page.keyboard.press('/')
    await page.getByRole('combobox').fill('s77')
    await page.keyboard.press('Enter')
    await page.getByRole('heading', { name: 's77' }).waitFor()
    await go(page, 'modules')
    await eventually(async () => expect(await page.locator('tbody tr').count()).toBe(200))
  })
})

test('the bundle carries the licences of its libraries', () => {
  const bundle = readFileSync(new URL('../../dist/console/console.js', import.meta.url), 'utf8')
  for (const name of ['preact', 'uplot', '@dagrejs/dagre'])
    expect(bundle).toMatch(new RegExp(`/\\*! ${name}\\s[^*]+Copyright`))
})
