/** Arrival times, first in and first out. */
export class Queue {
  length = 0
  private ring = new Float64Array(16)
  private first = 0

  push(time: number): void {
    if (this.length === this.ring.length) {
      const larger = new Float64Array(2 * this.length)
      larger.set(this.ring.subarray(this.first))
      larger.set(this.ring.subarray(0, this.first), this.length - this.first)
      this.ring = larger
      this.first = 0
    }
    this.ring[(this.first + this.length++) & (this.ring.length - 1)] = time
  }

  shift(): number {
    const time = this.ring[this.first]!
    this.first = (this.first + 1) & (this.ring.length - 1)
    this.length--
    return time
  }
}
