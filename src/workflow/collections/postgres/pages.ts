import { IDLE_MS_MAX } from '../../../connectors/postgres/connection.js'
import { Page } from './page.js'
import type { Leg, Route } from './routes.js'
import { type Line, SETTINGS } from './server.js'

const FIRST_PAGE_ROWS = 1024
/** About what a socket's buffers hold, so that the server can finish a page while this thread is busy. */
const PAGE_BYTES = 1024 * 1024
/** With this, a server that cannot get rid of a page hangs up, and so frees its lock and its snapshot. */
const GIVING_UP = `SET LOCAL tcp_user_timeout = ${IDLE_MS_MAX}`

/** Each page is a transaction of its own. The next is asked for before this one is handed over. */
export async function* pagesOf(line: Line, { form, settings, legs }: Route): AsyncGenerator<[Page, Leg]> {
  // It stays 0 on a Unix socket, and on a system without it.
  const givesUp = await line.run(async (db) => {
    await db.begin('READ ONLY', GIVING_UP)
    const timeout = await db.value('SHOW tcp_user_timeout')
    await db.run('COMMIT')
    return timeout !== '0'
  })
  let rowsMax = FIRST_PAGE_ROWS
  const fetchFirst = (): Promise<Page> | undefined => {
    const query = legs[0]?.query(rowsMax)
    if (query === undefined) return undefined
    const page = line.run((db) => Page.fetch(db, `${SETTINGS}; ${GIVING_UP}; ${settings}`, query))
    page.catch(() => {})
    return page
  }

  let ahead = fetchFirst()
  try {
    while (ahead) {
      const page = await ahead
      try {
        const leg = legs[0]!
        if (leg.after && page.rows >= rowsMax) {
          legs = leg.after(form.keyAt(page.lastRow!, 0))
          rowsMax = Math.ceil((page.rows * PAGE_BYTES) / page.bytes)
        } else legs = legs.slice(1)
        ahead = givesUp ? fetchFirst() : undefined
        yield [page, leg]
        ahead ??= fetchFirst()
      } finally {
        page.close()
      }
    }
  } finally {
    ahead?.then((page) => page.close()).catch(() => {})
  }
}
