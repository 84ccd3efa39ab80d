/**
 * A one-layer llama whose weights are set, not trained, so that a real server runs it and yet its replies are known.
 *
 * Each token of a reply has a dimension of its own, from which the output matrix gives the next token. The one attention
 * head searches the prompt for cues, and so chooses which reply begins.
 */
import { tensor, toGguf } from './gguf.ts';

const END = '<|im_end|>';

/** The last reply whose cue is in the prompt is given. No token may appear in two places, and `▁` is a space. */
const REPLIES = [
  {
    says: [
      '<tool_call>',
      '\n{"name":▁"',
      'read_file"',
      ',▁"arguments":▁{"',
      'path":▁"',
      'README.md"',
      '}}\n',
      '</tool_call>',
    ],
  },
  { cue: '<tool_response>', says: ['All▁done', '▁(tiny).'] },
  // The cue is what the next reply spells, so this one is given once the conversation has been compacted.
  { cue: 'SUMMARY', says: ['Done▁from', '▁(summary).'] },
  { cue: 'handoff', says: ['SUMM', 'ARY'] },
  { cue: 'RAMBLE', says: ['on▁and▁', 'ON▁AND▁'], isEndless: true },
];

const WIDTH = 64;
const TOKEN_TYPES = { normal: 1, unknown: 2, control: 3, whole: 4, byte: 6 };

/** Pairs of letters are tokens too, which brings a prompt's length nearer to what a real tokenizer would make it. */
function vocabulary() {
  const letters = [...'abcdefghijklmnopqrstuvwxyz'];
  const printable = Array.from({ length: 94 }, (_, n) => String.fromCharCode(33 + n));
  const pairs = ['▁', ...letters].flatMap((first) => letters.map((second) => first + second));
  const hex = (byte) => byte.toString(16).toUpperCase().padStart(2, '0');
  const said = REPLIES.flatMap(({ says }) => says);
  const typed = (type, texts) => texts.map((text) => ({ text, type: TOKEN_TYPES[type] }));
  return [
    ...typed('unknown', ['<unk>']),
    ...typed('control', ['<s>', END, '<|im_start|>']),
    ...typed(
      'byte',
      Array.from({ length: 256 }, (_, byte) => `<0x${hex(byte)}>`),
    ),
    ...typed('whole', [
      ...REPLIES.flatMap(({ cue }) => cue ?? []),
      ...said.filter((text) => text[0] === '<'),
    ]),
    ...typed('normal', ['▁', ...printable, ...pairs, ...said.filter((text) => text[0] !== '<')]),
  ];
}

function weights(tokens) {
  const idOf = (text) => tokens.findIndex((token) => token.text === text);
  const [embedding, output] = [tensor(WIDTH, tokens.length), tensor(WIDTH, tokens.length)];
  const [query, key, value, attended, zero] = Array.from({ length: 5 }, () => tensor(WIDTH, WIDTH));
  const ones = tensor(WIDTH);
  ones.values.fill(1);

  // Every token has the dimension ALWAYS and one more, which for an ordinary token is PLAIN.
  const [ALWAYS, PLAIN] = [0, 1];
  let used = 2;
  for (const id of tokens.keys()) for (const dimension of [ALWAYS, PLAIN]) embedding.set(id, dimension, 1);
  function ownDimension(text) {
    embedding.set(idOf(text), PLAIN, 0);
    embedding.set(idOf(text), used, 1);
    return used++;
  }

  // The head works in the last pair of dimensions, which the encoding of positions barely turns.
  const STEADY = WIDTH - 2;
  query.set(STEADY, ALWAYS, 1);
  for (const [rank, { cue, says, isEndless }] of REPLIES.entries()) {
    const following = [...says.slice(1), isEndless ? says[0] : END];
    for (const [n, text] of says.entries()) output.set(idOf(following[n]), ownDimension(text), 25);
    // After an ordinary token, the reply with no cue scores 15, and one whose cue was found scores 20.
    output.set(idOf(says[0]), PLAIN, cue ? 10 : 15);
    if (!cue) continue;
    const isCue = ownDimension(cue);
    const wasFound = used++;
    key.set(STEADY, isCue, 6 * rank);
    value.set(rank, isCue, 1);
    // This undoes the normalisation, which scaled each of a token's two dimensions up.
    attended.set(wasFound, rank, Math.sqrt(2 / WIDTH));
    output.set(idOf(says[0]), wasFound, 10);
  }
  return {
    'token_embd.weight': embedding,
    'blk.0.attn_norm.weight': ones,
    'blk.0.attn_q.weight': query,
    'blk.0.attn_k.weight': key,
    'blk.0.attn_v.weight': value,
    'blk.0.attn_output.weight': attended,
    'blk.0.ffn_norm.weight': ones,
    'blk.0.ffn_gate.weight': zero,
    'blk.0.ffn_up.weight': zero,
    'blk.0.ffn_down.weight': zero,
    'output_norm.weight': ones,
    'output.weight': output,
  };
}

/** The bytes of the model's file. `context` is the size that it claims to have been trained for. */
export function tinyModel(context) {
  const tokens = vocabulary();
  const metadata = {
    'general.architecture': ['string', 'llama'],
    'general.file_type': ['uint32', 0],
    'llama.context_length': ['uint32', context],
    'llama.block_count': ['uint32', 1],
    'llama.embedding_length': ['uint32', WIDTH],
    'llama.feed_forward_length': ['uint32', WIDTH],
    'llama.attention.head_count': ['uint32', 1],
    'llama.attention.head_count_kv': ['uint32', 1],
    'llama.attention.layer_norm_rms_epsilon': ['float32', 1e-6],
    'llama.rope.dimension_count': ['uint32', WIDTH],
    'llama.rope.freq_base': ['float32', 1e12],
    'llama.vocab_size': ['uint32', tokens.length],
    'tokenizer.ggml.model': ['string', 'llama'],
    'tokenizer.ggml.tokens': ['string', tokens.map(({ text }) => text)],
    'tokenizer.ggml.token_type': ['int32', tokens.map(({ type }) => type)],
    'tokenizer.ggml.scores': ['float32', tokens.map(() => 0)],
    'tokenizer.ggml.unknown_token_id': ['uint32', 0],
    'tokenizer.ggml.bos_token_id': ['uint32', 1],
    'tokenizer.ggml.eos_token_id': ['uint32', 2],
    'tokenizer.ggml.add_bos_token': ['bool', false],
    'tokenizer.ggml.add_space_prefix': ['bool', false],
  };
  return toGguf(metadata, weights(tokens));
}
