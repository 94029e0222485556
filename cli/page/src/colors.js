// Colours. A region's hue says what kind it is, and its shade tells it from its neighbours.
// Kinds differ along blue–orange and in lightness, which colour-blind readers see too.

import { data } from "page/data.js";

/** @typedef {number[]} Rgb */

/** For each kind. The first shade stands for the kind itself. */
const SHADES = [
  ["#3b86c8", "#8cc0ea", "#2563a3", "#62a5dc", "#b0d5f3"],
  ["#ee8a22", "#f6b05e", "#cf6410", "#f29d3f", "#e07718"],
  ["#f0dc55", "#f6ea97", "#dfc733", "#f3e377", "#e8d244"],
  ["#0b6b50", "#12805f", "#07573f", "#0e7557", "#096148"],
  ["#a9a4a8", "#bfbbbe", "#948f93", "#b4b0b3", "#9e999d"],
];

/** From least to most, and from below the mean to above it. */
const RAMPS = {
  light: {
    amount: ["#f1f6fb", "#b9d9ee", "#5fa6d6", "#2666ad", "#132a66"],
    difference: ["#1d5a9e", "#8cbde4", "#f4f4f2", "#f5b56b", "#b84e08"],
  },
  dark: {
    amount: ["#1c2634", "#1f4673", "#2f7fbd", "#7cc4e4", "#eef8dc"],
    difference: ["#8cc8ff", "#2d6399", "#20262f", "#a35a18", "#ffb866"],
  },
};

/** @param {string} hex */
export function rgb(hex) {
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/** @param {Rgb} color */
export function css(color) {
  return `rgb(${color.join(" ")})`;
}

/**
 * @param {Rgb} from
 * @param {Rgb} to
 * @param {number} share
 */
export function mix(from, to, share) {
  return from.map((value, channel) => Math.round(value + (to[channel] - value) * share));
}

export const PALETTE = SHADES.flat().map(rgb);

const shadesTaken = SHADES.map(() => 0);
/** For each region, its index in the palette. */
export const tones = Uint8Array.from(
  data.regions,
  ({ kind }) => kind * SHADES[0].length + (shadesTaken[kind]++ % SHADES[0].length),
);

/** @param {number} kind */
export function kindTone(kind) {
  return kind * SHADES[0].length;
}

/**
 * The text colour that can be read on `background`.
 * @param {Rgb} background
 */
export function inkOn([red, green, blue]) {
  return 0.299 * red + 0.587 * green + 0.114 * blue > 118 ? "#0c1118" : "#ffffff";
}

/** How far a colour fades into the card while another region is selected. */
export const FADED = 0.72;

/**
 * The colour of a region's calls: strong if it is selected, and faded if another is.
 * @param {number} region
 * @param {number | null} selected
 */
export function regionColor(region, selected) {
  if (region === selected)
    return PALETTE[kindTone(data.regions[region].kind) + (theme.isDark ? 0 : 2)];
  return mix(PALETTE[tones[region]], rgb(theme.card), selected === null ? 0 : FADED);
}

/** The style sheet's colours, for canvases. */
export const theme = {
  isDark: false,
  card: "",
  raised: "",
  line: "",
  text: "",
  muted: "",
  accent: "",
  selected: "",
};

/** @param {boolean} isDark */
export function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  const style = getComputedStyle(document.documentElement);
  theme.isDark = isDark;
  for (const name of /** @type {const} */ ([
    "card",
    "raised",
    "line",
    "text",
    "muted",
    "accent",
    "selected",
  ])) {
    theme[name] = style.getPropertyValue(`--${name}`).trim();
  }
}

/** @typedef {"amount" | "difference"} Ramp */

/**
 * 256 colours, from least to most.
 * @param {Ramp} name
 */
export function ramp(name) {
  const stops = RAMPS[theme.isDark ? "dark" : "light"][name].map(rgb);
  return Array.from({ length: 256 }, (_, level) => {
    const position = (level / 255) * (stops.length - 1);
    const below = Math.min(Math.floor(position), stops.length - 2);
    return mix(stops[below], stops[below + 1], position - below);
  });
}
