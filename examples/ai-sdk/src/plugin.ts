import { createOpenAI } from '@ai-sdk/openai';
import { customProvider } from 'ai';
import { AiSdkPlugin } from '@temporalio/ai-sdk';

export const plugin = new AiSdkPlugin({
  modelProvider: {
    ...customProvider({}),
    // The environment is read at each call, since the suite imports this file before its model has started.
    languageModel: () =>
      createOpenAI({ baseURL: process.env.MODEL_URL, apiKey: process.env.MODEL_API_KEY ?? 'none' }).chat(
        process.env.MODEL_NAME ?? 'scripted',
      ),
  },
});
