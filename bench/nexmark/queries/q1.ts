// Currency conversion: every bid, with its price in euro cents.
import { defineModule } from 'watershed-streams'

export { read, save } from './files.js'

export const convert = defineModule({
  name: 'convert',
  input: { stream: 'events', filter: { type: 'bid' } },
  output: 'results',
  process({ auction, bidder, price, time, extra }, { emit }) {
    emit({ auction, bidder, price: Math.round(price * 0.908), time, extra })
  },
})
