import { maxHeaderSize, type ServerResponse, STATUS_CODES } from 'node:http'
import type { Socket } from 'node:net'
import { JSON_TYPE } from './route.js'

/** Closing a socket on which the client still sends would wipe out the answer. */
const LINGER_MS = 1000

const REFUSALS: Record<string, [status: number, error: string]> = {
  HPE_HEADER_OVERFLOW: [431, `A URL and its headers may have ${maxHeaderSize} bytes. Shorten the filter.`],
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'Nothing was written: the request took too long to arrive. Send less in each.'],
}

/** Answers what Node.js could not read as a request. */
export function refuseMalformed({ code }: { code: string }, socket: Socket & { _httpMessage?: ServerResponse }): void {
  if (socket.writableEnded) return
  if (!socket.writable || socket._httpMessage?.headersSent) return void socket.destroy()
  const [status, error] = REFUSALS[code] ?? [400, 'The request is not valid HTTP.']
  const body = JSON.stringify({ error })
  const headers = `content-type: ${JSON_TYPE}\r\ncontent-length: ${body.length}\r\nconnection: close`
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`)
  setTimeout(() => socket.destroy(), LINGER_MS).unref()
}
