import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Browser, chromium, type Locator, type Page } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']
const HOW_TO_GET = 'Chromium was not found. Put it on the PATH, or name its program in WATERSHED_CHROMIUM.'
const WAIT_MS_MAX = 40_000

const folders = (process.env.PATH ?? '').split(delimiter)
const executablePath =
  process.env.WATERSHED_CHROMIUM ||
  NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path))

let browser: Browser

/** A suite that shares one browser. Without Chromium it is left out, or fails if CI is set. */
export function describeInChromium(title: string, body: () => void): void {
  if (executablePath) {
    describe(title, () => {
      beforeAll(async () => {
        browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
      })
      afterAll(() => browser.close())
      body()
    })
  } else if (process.env.CI) test(title, () => expect.fail(HOW_TO_GET))
  else {
    console.warn(`NOT TESTED: ${title}. ${HOW_TO_GET}`)
    describe.skip(title, body)
  }
}

/** The test fails if the page throws, breaks its content policy, or asks for anything outside `url`. */
export async function open(url: string, token?: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, reducedMotion: 'reduce' })
  const base = url.replace(/\/?$/, '/')
  const faults: string[] = []
  page.setDefaultTimeout(WAIT_MS_MAX)
  page.on('pageerror', (error) => faults.push(String(error.stack)))
  page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()))
  page.on('request', (request) => request.url().startsWith(base) || faults.push(request.url()))
  onTestFinished(async () => {
    await page.close()
    expect(faults).toEqual([])
  })
  await page.goto(token === undefined ? base : `${base}#token=${token}`)
  return page
}

export const button = (page: Page, name: string): Locator => page.getByRole('button', { name, exact: true })

export async function go(page: Page, place: string): Promise<void> {
  await page.evaluate(`location.hash = ${JSON.stringify(`#/${place}`)}`)
}

/** Waits until the text is shown there. */
export async function shows(where: Page | Locator, text: string | RegExp): Promise<void> {
  await where.getByText(text).first().waitFor()
}
