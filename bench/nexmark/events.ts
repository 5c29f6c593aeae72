// The events of an auction site, in the proportions and sizes that Apache Beam's Nexmark uses by default.

export interface Person {
  type: 'person'
  id: number
  name: string
  email: string
  creditCard: string
  city: string
  state: string
  time: number
  extra: string
}

export interface Auction {
  type: 'auction'
  id: number
  item: string
  description: string
  initialBid: number
  reserve: number
  seller: number
  category: number
  expires: number
  time: number
  extra: string
}

export interface Bid {
  type: 'bid'
  auction: number
  bidder: number
  /** In cents. */
  price: number
  time: number
  extra: string
}

export type Event = Person | Auction | Bid

const START = Date.UTC(2024, 0, 1)
const EVENTS_PER_MS = 10
/** Of every 50 events, the first is a person, the next three are auctions, and the rest are bids. */
const CYCLE = 50
const AUCTIONS_PER_CYCLE = 3
const FIRST_ID = 1000
const ACTIVE_PEOPLE = 1000
const OPEN_AUCTIONS = 100
/** One id in so many is hot, until the next such one is given out. */
const HOT_EVERY = 100
/** Events may name ids this far ahead, so that a join meets its sides in either order. */
const LEAD = 10

const FIRST_NAMES = ['Ada', 'Bruno', 'Chen', 'Dara', 'Emil', 'Fatima', 'Goran', 'Hana', 'Ivo', 'Jun', 'Kofi']
const LAST_NAMES = ['Almeida', 'Berg', 'Costa', 'Dahl', 'Evans', 'Fischer', 'Gupta', 'Haddad', 'Ito']
const PLACES = [
  ['Tucson', 'AZ'],
  ['Fresno', 'CA'],
  ['Boise', 'ID'],
  ['Eugene', 'OR'],
  ['Tacoma', 'WA'],
  ['Laramie', 'WY'],
] as const

/** Seeded, and the same for each `count` as far as it goes. */
export function* eventsUpTo(count: number): Generator<Event> {
  let seed = 0x6d2b79f5 // xorshift32
  const random = (): number => {
    seed ^= seed << 13
    seed ^= seed >>> 17
    seed ^= seed << 5
    return (seed >>> 0) / 2 ** 32
  }
  const below = (limit: number): number => Math.floor(random() * limit)
  const pick = <Item>(items: readonly Item[]): Item => items[below(items.length)]!
  const letters = Buffer.from(new Uint8Array(1 << 22).map(() => 97 + below(26))).toString('latin1')
  /** Of about this length. */
  const text = (length: number): string => {
    const start = below(letters.length - 2 * length)
    return letters.slice(start, start + Math.round(length * (0.8 + 0.4 * random())))
  }
  const price = (): number => Math.round(100 * 10 ** (6 * random()))
  const recent = (latest: number, active: number): number => {
    const first = Math.max(FIRST_ID, latest - active + 1)
    return first + below(latest + LEAD - first + 1)
  }
  const hot = (latest: number): number => latest - (latest % HOT_EVERY)

  let person = FIRST_ID - 1
  let auction = FIRST_ID - 1
  for (let index = 0; index < count; index++) {
    const time = START + Math.floor(index / EVENTS_PER_MS)
    if (index % CYCLE === 0) {
      const [city, state] = pick(PLACES)
      yield {
        type: 'person',
        id: ++person,
        name: `${pick(FIRST_NAMES)} ${pick(LAST_NAMES)}`,
        email: `${text(7)}@${text(5)}.example`,
        creditCard: Array.from({ length: 4 }, () => 1000 + below(9000)).join(' '),
        city,
        state,
        time,
        extra: text(125),
      }
    } else if (index % CYCLE <= AUCTIONS_PER_CYCLE) {
      const initialBid = price()
      yield {
        type: 'auction',
        id: ++auction,
        item: text(12),
        description: text(50),
        initialBid,
        reserve: initialBid + price(),
        seller: random() < 0.75 ? hot(person) : recent(person, ACTIVE_PEOPLE),
        category: 10 + below(5),
        expires: time + 1 + below(333),
        time,
        extra: text(380),
      }
    } else {
      yield {
        type: 'bid',
        auction: random() < 0.5 ? hot(auction) : recent(auction, OPEN_AUCTIONS),
        bidder: random() < 0.75 ? hot(person) + 1 : recent(person, ACTIVE_PEOPLE),
        price: price(),
        time,
        extra: text(68),
      }
    }
  }
}
