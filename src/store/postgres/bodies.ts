/** Many bodies in one parameter, which the server cuts apart. An array of them would cost it more copies. */
export class Bodies {
  size = 0
  private readonly all: Uint8Array[] = []

  /** Gives where it starts. */
  add(body: Uint8Array): number {
    this.all.push(body)
    this.size += body.length
    return this.size - body.length
  }

  joined(): Uint8Array {
    return this.all.length === 1 ? this.all[0]! : Buffer.concat(this.all, this.size)
  }
}
