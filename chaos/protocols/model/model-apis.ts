import { anthropicMessages } from './anthropic-messages.js';
import { chatCompletions } from './chat-completions.js';
import type { ModelApi } from './model-api.js';
import { openaiResponses } from './openai-responses.js';

export const MODEL_APIS: ModelApi[] = [chatCompletions, openaiResponses, anthropicMessages];
