import { readFile } from 'node:fs/promises'
import type { FastifyInstance } from 'fastify'

const FILES = [
  ['/', 'index.html', 'text/html'],
  ['/console.js', 'console.js', 'text/javascript'],
  ['/console.css', 'console.css', 'text/css'],
] as const

/** Even if a record's text were taken for markup, it could run nothing and send nothing away. */
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

/** These hold no data, and a browser cannot send a token when it opens a page. */
export function serveConsole(app: FastifyInstance): void {
  for (const [path, file, type] of FILES) {
    app.get(path, async (_request, reply) =>
      reply
        .type(`${type}; charset=utf-8`)
        .headers({ 'content-security-policy': POLICY, 'referrer-policy': 'no-referrer', 'cache-control': 'no-cache' })
        .send(await readFile(new URL(`../../console/${file}`, import.meta.url))),
    )
  }
}
