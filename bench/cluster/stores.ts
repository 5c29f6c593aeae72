import { type Contender, watershedOn } from '../contenders.js'
import { type Findings, median, tableOf, withSpread } from '../figures.js'
import { runRace } from '../race.js'
import { withDatabases } from './servers.js'

const TARGETS = [undefined, 0.7, 0.5]

/** The word count on each kind of store, with the servers on the same cores. */
export function compareStores(tweets: number, rounds: number): Promise<Findings> {
  return withDatabases(async (...databases) => {
    const contenders = databases.map(({ name, fresh }): Contender => ({ name, command: watershedOn(fresh) }))
    const results = runRace({ job: 'wordcount', unit: 'tweets', records: tweets }, rounds, contenders)
    const rates = contenders.map((contender) => results.rounds.get(contender)!.map(({ seconds }) => tweets / seconds))
    const ratios = rates.map((each) => median(each) / median(rates[0]!))
    const rows = contenders.map(({ name }, index) => [name, withSpread(rates[index]!), ratios[index]!.toFixed(2)])
    return {
      text: `stores: ${tweets.toLocaleString('en')} tweets\n${tableOf(['tweets/s, whole process', 'to SQLite'], rows)}\nEvery output equals the floor's.`,
      verdicts: contenders.flatMap(({ name }, index) => {
        const least = TARGETS[index]
        return least
          ? {
              target: `${name} at ${least} of SQLite`,
              measured: ratios[index]!.toFixed(2),
              met: ratios[index]! >= least,
            }
          : []
      }),
    }
  })
}
