// Reads the compressed numbers and texts that packed.c writes.

export class Unpacker {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /** Exact up to 2^53. */
  number() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  bigint() {
    let value = 0n;
    for (let shift = 0n, byte = 128; byte > 127; shift += 7n) {
      byte = this.bytes[this.at++];
      value += BigInt(byte & 127) << shift;
    }
    return value;
  }

  change() {
    const value = this.number();
    return value % 2 ? (1 - value) / 2 : value / 2;
  }

  json() {
    const length = this.number();
    return JSON.parse(new TextDecoder().decode(this.bytes.subarray(this.at, (this.at += length))));
  }

  /**
   * @template {Uint8Array | Int32Array | Float64Array} T
   * @param {T} column
   */
  fill(column) {
    for (let i = 0; i < column.length; i++) column[i] = this.number();
    return column;
  }
}

/** @param {string} name */
export function dataElement(name) {
  return /** @type {HTMLElement} */ (document.getElementById(`data-${name}`));
}

/** @param {string} name */
export async function unpack(name) {
  const text = atob(dataElement(name).textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);

  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Unpacker(new Uint8Array(await new Response(stream).arrayBuffer()));
}
