/** A list is one stop for Tab, however long it is. Within it the arrow keys, Home and End move the focus. */
export function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }, selector: string): void {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>(selector)];
  const at = items.indexOf(event.target as HTMLElement);
  const top = items[0]?.getBoundingClientRect().top;
  const perRow = items.findIndex((item) => item.getBoundingClientRect().top !== top);
  const row = perRow < 0 ? items.length : perRow;
  const moves = new Map([
    ['ArrowLeft', at - 1],
    ['ArrowRight', at + 1],
    ['ArrowUp', at - row],
    ['ArrowDown', at + row],
    ['Home', 0],
    ['End', items.length - 1],
  ]);
  const to = moves.get(event.key);
  if (at < 0 || to === undefined) return;
  event.preventDefault();
  items[to]?.focus();
}
