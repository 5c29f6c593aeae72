/** The index of the first item that is `past`, or the length if none is. All items after that one must be past too. */
export function firstPast<Item>(items: readonly Item[], past: (item: Item) => boolean): number {
  let low = 0
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1
    if (past(items[middle]!)) high = middle
    else low = middle + 1
  }
  return low
}
