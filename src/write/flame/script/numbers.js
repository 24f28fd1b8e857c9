// Weights are BigInts of billionths, so that every sum is exact. graph.c formats them the same way.

const ONE = 1000000000n;

const SCALES = new Map([
  ["bytes", { step: 1024, units: ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] }],
  ["nanoseconds", { step: 1000, units: ["ns", "us", "ms", "s"] }],
  ["FLOPs", { step: 1000, units: ["", ..."kMGTPE"].map((prefix) => prefix + "FLOP") }],
]);

/** @param {string} text */
export function parseWeight(text) {
  const [whole, fraction = ""] = text.split(".");
  return BigInt(whole + fraction.padEnd(9, "0"));
}

/**
 * @param {bigint} part
 * @param {bigint} whole
 */
export function shareOf(part, whole) {
  return whole ? Number(part) / Number(whole) : 0;
}

/** @param {bigint} weight */
function formatCount(weight) {
  const fraction = String(weight % ONE).padStart(9, "0").replace(/0+$/, "");
  const whole = String(weight / ONE).replace(/\B(?=(\d{3})+$)/g, ",");
  return whole + (fraction ? "." + fraction : "");
}

/**
 * @param {bigint} weight
 * @param {string} countName
 */
function isRounded(weight, countName) {
  const scale = SCALES.get(countName);
  return !!scale && weight >= BigInt(scale.step) * ONE;
}

/**
 * "1.5 GiB", or without units "1,234".
 * @param {bigint} weight
 * @param {string} countName
 */
export function formatWeight(weight, countName) {
  const scale = SCALES.get(countName);
  if (!scale) return formatCount(weight);
  const { step, units } = scale;
  if (!isRounded(weight, countName)) return `${formatCount(weight).replace(",", "")} ${units[0]}`;

  let value = Number(weight / ONE) / step;
  let unit = 1;
  for (; value >= step - 0.05 && unit + 1 < units.length; unit++) value /= step;
  return `${(Math.round(value * 10) / 10).toFixed(1)} ${units[unit]}`;
}

/**
 * "1.5 GiB (1,610,612,736 bytes)" or "12 samples".
 * @param {bigint} weight
 * @param {string} countName
 */
export function formatExactly(weight, countName) {
  const exact = `${formatCount(weight)} ${countName}`;
  return isRounded(weight, countName) ? `${formatWeight(weight, countName)} (${exact})` : exact;
}

/**
 * @param {bigint} change
 * @param {string} countName
 */
export function formatChange(change, countName) {
  return (change < 0n ? "-" : "+") + formatWeight(change < 0n ? -change : change, countName);
}

/** @param {number} share */
export function formatShare(share) {
  return `${(Math.round(share * 10000) / 100).toFixed(2)}%`;
}
