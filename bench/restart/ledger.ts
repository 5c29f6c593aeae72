export interface Payment {
  account: string
  amount: number
  at: number
  wantsStatement: boolean
}

export interface Account {
  payments: number
  balance: number
  lastAt: number
}

/** Makes seeded payments, and keeps the state that they must lead to. */
export class Ledger {
  readonly accounts = new Map<string, Account>()
  private seed = 0x2545f491
  private at = Date.UTC(2024, 0, 1)

  constructor(private readonly keys: number) {}

  /** To an account that exists. Early ones are busier: an eighth of them get half of the payments. */
  pay(wantsStatement = false): Payment {
    return this.payTo(Math.floor(this.accounts.size * this.random() ** 3), wantsStatement)
  }

  /** Of each `paymentsPerKey` payments, the first opens an account. */
  *history(paymentsPerKey: number, writeSize: number): Generator<Payment[]> {
    const total = this.keys * paymentsPerKey
    for (let first = 0; first < total; first += writeSize) {
      yield Array.from({ length: Math.min(writeSize, total - first) }, (_, index) =>
        (first + index) % paymentsPerKey === 0 ? this.payTo(this.accounts.size, false) : this.pay(),
      )
    }
  }

  private payTo(number: number, wantsStatement: boolean): Payment {
    const account = `account-${number}`
    const amount = Math.floor(this.random() * 20_000) - 10_000
    const { payments = 0, balance = 0 } = this.accounts.get(account) ?? {}
    this.at += 7
    this.accounts.set(account, { payments: payments + 1, balance: balance + amount, lastAt: this.at })
    return { account, amount, at: this.at, wantsStatement }
  }

  /** xorshift32 */
  private random(): number {
    this.seed ^= this.seed << 13
    this.seed ^= this.seed >>> 17
    this.seed ^= this.seed << 5
    return (this.seed >>> 0) / 2 ** 32
  }
}
