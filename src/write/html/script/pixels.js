// Painting a canvas pixel by pixel, which is fast enough for thousands of thin shapes.

/** How much of its colour is left of what is not lit. */
const DIMMED = 0.16;

/**
 * A colour of the style sheet, as the four bytes of a pixel.
 * @param {string} property
 */
export function pixelOf(property) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(property).trim();
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(red, green, blue, 255).buffer)[0];
}

/**
 * @param {number} pixel
 * @param {number} opacity
 */
export function withOpacity(pixel, opacity) {
  const pixels = Uint32Array.of(pixel);
  new Uint8Array(pixels.buffer)[3] = 255 * opacity;
  return pixels[0];
}

/**
 * By series, the pixels of its rows: three shades that tell neighbours apart, and then the dimmed.
 * @param {string[]} colors
 */
export function shadesOf(colors) {
  const opacities = [1, 0.8, 0.62, DIMMED];
  return colors.map(pixelOf).map((pixel) => opacities.map((each) => withOpacity(pixel, each)));
}

export const DIMMED_SHADE = 3;

export class Raster {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = Math.max(Math.round(width), 1);
    this.height = Math.max(Math.round(height), 1);
    this.image = new ImageData(this.width, this.height);
    this.pixels = new Uint32Array(this.image.data.buffer);
  }

  /**
   * @param {number} x
   * @param {number} top
   * @param {number} bottom It is left out.
   * @param {number} pixel
   */
  fillColumn(x, top, bottom, pixel) {
    const { pixels, width } = this;
    const end = Math.min(bottom, this.height) * width;
    for (let at = Math.max(top, 0) * width + x; at < end; at += width) pixels[at] = pixel;
  }

  /** @param {HTMLCanvasElement} canvas */
  show(canvas) {
    Object.assign(canvas, { width: this.width, height: this.height });
    canvas.getContext("2d")?.putImageData(this.image, 0, 0);
  }
}
