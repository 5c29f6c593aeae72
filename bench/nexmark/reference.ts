// Each query as a plain loop. The events come in order of time.
import type { Bid, Event, Person } from './events.js'

type Events = Iterable<Event>
type Results = Generator<object>

const WINDOW_MS = 10_000
const SLIDE_MS = 2000

function* bidsIn(events: Events): Generator<Bid> {
  for (const event of events) if (event.type === 'bid') yield event
}

function* passThrough(events: Events): Results {
  for (const { auction, bidder, price, time, extra } of bidsIn(events)) yield { auction, bidder, price, time, extra }
}

function* inEuros(events: Events): Results {
  for (const { auction, bidder, price, time, extra } of bidsIn(events))
    yield { auction, bidder, price: Math.round(price * 0.908), time, extra }
}

function* selection(events: Events): Results {
  for (const { auction, price } of bidsIn(events)) if (auction % 123 === 0) yield { auction, price }
}

function* localItems(events: Events): Results {
  const people = new Map<number, Person>()
  const auctions: [id: number, seller: number][] = []
  for (const event of events) {
    if (event.type === 'person' && ['OR', 'ID', 'CA'].includes(event.state)) people.set(event.id, event)
    if (event.type === 'auction' && event.category === 10) auctions.push([event.id, event.seller])
  }
  for (const [auction, seller] of auctions) {
    const person = people.get(seller)
    if (person) yield { name: person.name, city: person.city, state: person.state, auction }
  }
}

function* hotItems(events: Events): Results {
  const windows = new Map<number, Map<number, number>>()
  for (const { auction, time } of bidsIn(events)) {
    for (let end = time - (time % SLIDE_MS) + SLIDE_MS; end <= time + WINDOW_MS; end += SLIDE_MS) {
      if (!windows.has(end)) windows.set(end, new Map())
      const counts = windows.get(end)!
      counts.set(auction, (counts.get(auction) ?? 0) + 1)
    }
  }
  for (const [end, counts] of windows) {
    const most = Math.max(...counts.values())
    for (const [auction, bids] of counts) if (bids === most) yield { auction, bids, end }
  }
}

function* highestBids(events: Events): Results {
  const windows = new Map<number, Bid[]>()
  for (const bid of bidsIn(events)) {
    const window = Math.floor(bid.time / WINDOW_MS)
    const highest = windows.get(window)
    if (highest === undefined || bid.price > highest[0]!.price) windows.set(window, [bid])
    else if (bid.price === highest[0]!.price) highest.push(bid)
  }
  for (const { auction, bidder, price, time } of [...windows.values()].flat()) yield { auction, bidder, price, time }
}

function* newSellers(events: Events): Results {
  const people: { id: number; name: string; start: number }[] = []
  const selling = new Set<string>()
  for (const event of events) {
    const start = event.time - (event.time % WINDOW_MS)
    if (event.type === 'person') people.push({ id: event.id, name: event.name, start })
    if (event.type === 'auction') selling.add(`${event.seller} ${start}`)
  }
  yield* people.filter(({ id, start }) => selling.has(`${id} ${start}`))
}

function* sessions(events: Events): Results {
  const latest = new Map<number, { bidder: number; bids: number; start: number; end: number }>()
  for (const { bidder, time } of bidsIn(events)) {
    const session = latest.get(bidder)
    if (session && time < session.end) {
      session.bids++
      session.end = time + WINDOW_MS
    } else {
      if (session) yield session
      latest.set(bidder, { bidder, bids: 1, start: time, end: time + WINDOW_MS })
    }
  }
  yield* latest.values()
}

export const REFERENCE = {
  q0: passThrough,
  q1: inEuros,
  q2: selection,
  q3: localItems,
  q5: hotItems,
  q7: highestBids,
  q8: newSellers,
  q11: sessions,
}

export type Query = keyof typeof REFERENCE
export const QUERIES = Object.keys(REFERENCE) as Query[]
