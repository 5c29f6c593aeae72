const PATHS = {
  logo: 'M3 4.5c4 0 3 3.5 7 3.5M3 11.5c4 0 3-3.5 7-3.5M3 8h10',
  module: 'M8 1.8l5.5 3v6.4l-5.5 3-5.5-3V4.8zM2.7 5L8 8l5.3-3M8 8v6',
  source: 'M9 4.5v-2H2.5v11H9v-2M6 8h8.5M12 5.5L14.5 8 12 10.5',
  sink: 'M7 4.5v-2h6.5v11H7v-2M1.5 8H10M7.8 5.8L10 8l-2.2 2.2',
  stream: 'M2 5.5c2-2 4-2 6 0s4 2 6 0M2 10.5c2-2 4-2 6 0s4 2 6 0',
  host: 'M2.5 2.5h11v4.5h-11zM2.5 9h11v4.5h-11zM5 4.75h.1M5 11.25h.1',
  workflow: 'M2 2.5h5v4H2zM9 9.5h5v4H9zM4.5 6.5v5H9',
  search: 'M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3 3',
  filter: 'M2 4h12M4.5 8h7M6.5 12h3',
  play: 'M4.5 3v10l8-5z',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  scale: 'M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3',
  again: 'M2.7 9.5A5.5 5.5 0 103.5 4.8L2.5 6M2.5 2.5V6H6',
  remove: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  copy: 'M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3',
  done: 'M3 8.5l3.2 3L13 4.5',
  close: 'M4 4l8 8M12 4l-8 8',
  plus: 'M3.5 8h9M8 3.5v9',
  minus: 'M3.5 8h9',
  fit: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  arrow: 'M3 8h10M9.5 4.5L13 8l-3.5 3.5',
  alert: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1',
  leave: 'M6.5 2.5h-4v11h4M6.5 8H14M11.5 5.5L14 8l-2.5 2.5',
  light:
    'M8 5.3a2.7 2.7 0 100 5.4 2.7 2.7 0 000-5.4zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7',
  dark: 'M13.5 9.5A5.8 5.8 0 116.5 2.5a5 5 0 007 7z',
  system: 'M2 3h12v8H2zM5.5 13.5h5M8 11v2.5',
}

export type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}
