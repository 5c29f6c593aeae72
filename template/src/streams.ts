import { defineStream } from 'watershed-streams'

export interface Order {
  id: number
  at: Date
  city: string
  product: string
  cents: number
}

// A stream is stored, so a module that is added later can read all of it.
export const orders = defineStream<Order>({ name: 'orders' })
export const payments = defineStream<Order>({ name: 'payments' })
export const milestones = defineStream<{ product: string; sold: number; cents: number }>({ name: 'milestones' })
export const takings = defineStream<{ city: string; from: Date; orders: number; cents: number }>({ name: 'takings' })
