// The least that a restart can do: load a JSON copy of the state, apply one payment, and make its result durable.
// Usage: node plain.mjs STATE PAYMENT OUT
import { readFileSync, writeFileSync } from 'node:fs'

const [statePath, payment, outputPath] = process.argv.slice(2)
const accounts = new Map(JSON.parse(readFileSync(statePath, 'utf8')))
const { account, amount, at } = JSON.parse(payment)
const state = accounts.get(account)
state.payments++
state.balance += amount
state.lastAt = at
const statement = JSON.stringify({ account, ...state })
writeFileSync(outputPath, statement, { flush: true })
console.log(statement)
