import { estimateTokenCount } from "tokenx";

/** tokenx is fitted to OpenAI's encoding. Claude spends about a fifth more on the same text. */
const CLAUDE_MARGIN = 1.2;

/** What tokenx would otherwise count like English: hashes and base64, and the scripts from Cyrillic to Khmer. */
const languageConfigs = [
  { pattern: /^(?=\D*\d)(?=\d*\D)[A-Za-z\d]{12,}$/, averageCharsPerToken: 1.8 },
  { pattern: /[\u0400-\u052F]/, averageCharsPerToken: 4 },
  { pattern: /[\u0530-\u08FF]/, averageCharsPerToken: 2.5 },
  { pattern: /[\u0900-\u10FF\u1200-\u18AF]/, averageCharsPerToken: 2 },
];

const SAMPLES = 16;
const SAMPLE_CHARS = 256;

/** Leans high. Long text is judged by samples from end to end, so the time taken does not grow with it. */
export function estimateTokens(text: string): number {
  const sample = text.length > SAMPLES * SAMPLE_CHARS ? spreadSample(text) : text;
  if (sample === "") return 0;
  return Math.ceil(estimateTokenCount(sample, { languageConfigs }) * (text.length / sample.length) * CLAUDE_MARGIN);
}

function spreadSample(text: string): string {
  const stride = (text.length - SAMPLE_CHARS) / (SAMPLES - 1);
  const starts = Array.from({ length: SAMPLES }, (_, index) => Math.floor(index * stride));
  return starts.map((start) => text.slice(start, start + SAMPLE_CHARS)).join("");
}
