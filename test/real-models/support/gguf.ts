/** Writes GGUF version 3, the file format of llama.cpp and Ollama: a header, typed metadata, and aligned tensors. */

const ALIGNMENT = 32;
const TYPES = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const F32_TENSOR = 0;

const bytesOf = (array) => Buffer.from(array.buffer);
const uint32 = (value) => bytesOf(Uint32Array.of(value));
const uint64 = (value) => bytesOf(BigUint64Array.of(BigInt(value)));
const string = (text) => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

const ENCODERS = {
  uint32,
  string,
  int32: (value) => bytesOf(Int32Array.of(value)),
  float32: (value) => bytesOf(Float32Array.of(value)),
  bool: (value) => Buffer.of(Number(value)),
};

function entry([key, [type, value]]) {
  const encode = ENCODERS[type];
  const body = Array.isArray(value)
    ? [uint32(TYPES.array), uint32(TYPES[type]), uint64(value.length), ...value.map(encode)]
    : [uint32(TYPES[type]), encode(value)];
  return Buffer.concat([string(key), ...body]);
}

/** A tensor of zeros. Its first dimension varies fastest, so a matrix is `tensor(columns, rows)`. */
export function tensor(...shape) {
  const values = new Float32Array(shape.reduce((size, length) => size * length));
  const set = (row, column, value) => values.set([value], row * shape[0] + column);
  return { shape, values, set };
}

/** `metadata` maps a key to `[type, value]`, where the value may be a list. `tensors` maps a name to a tensor. */
export function toGguf(metadata, tensors) {
  const entries = Object.entries(metadata).map(entry);
  const descriptions = [];
  const data = [];
  let offset = 0;
  for (const [name, { shape, values }] of Object.entries(tensors)) {
    const dimensions = [uint32(shape.length), ...shape.map(uint64)];
    descriptions.push(Buffer.concat([string(name), ...dimensions, uint32(F32_TENSOR), uint64(offset)]));
    const bytes = padded(bytesOf(values));
    data.push(bytes);
    offset += bytes.length;
  }
  const header = [Buffer.from('GGUF'), uint32(3), uint64(descriptions.length), uint64(entries.length)];
  return Buffer.concat([padded(Buffer.concat([...header, ...entries, ...descriptions])), ...data]);
}
