// Chat completions have no field for reasoning, so servers add their own, and refuse a tool's result without them.

type Fields = Record<string, unknown>;

/** DeepSeek's and Kimi's; vLLM's and OpenRouter's; OpenRouter's signed blocks; Gemini's signature. */
const FIELDS = ['reasoning_content', 'reasoning', 'reasoning_details', 'extra_content'];

/** Of a message, of a tool call, or of a streamed piece of either. */
export function reasoningIn(part: object): Fields {
  return Object.fromEntries(
    Object.entries(part).filter(([key, value]) => FIELDS.includes(key) && value !== null),
  );
}

/** A block's text comes in pieces, and its signature after them. It is valid only for the whole. */
function joinDetails(pieces: Fields[]): Fields[] {
  const blocks: Fields[] = [];
  for (const piece of pieces) {
    const last = blocks.at(-1);
    const field = { 'reasoning.text': 'text', 'reasoning.summary': 'summary' }[String(piece.type)];
    if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
      blocks.push({ ...piece });
      continue;
    }
    const text = [last[field], piece[field]].join('');
    for (const [key, value] of Object.entries(piece)) last[key] ||= value;
    last[field] = text;
  }
  return blocks;
}

/** A message's reasoning, from its stream. OpenAI's client keeps only the last piece of a field that it does not know. */
export function joinReasoning(deltas: object[]): Fields {
  const pieces = deltas.map(reasoningIn);
  const joined: Fields = {};
  for (const field of FIELDS) {
    const values = pieces.flatMap((piece) => (field in piece ? [piece[field]] : []));
    const last = values.at(-1);
    if (typeof last === 'string') joined[field] = values.join('');
    else if (Array.isArray(last)) joined[field] = joinDetails(values.flat() as Fields[]);
    else if (last !== undefined) joined[field] = last;
  }
  return joined;
}
