import { tool } from '@langchain/core/tools';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { z } from 'zod';
import { send } from './hotel.js';

export async function askAgent(stay: string): Promise<void> {
  let held = false;
  const holdRoom = tool(
    async (_, { toolCall }) => {
      await send('POST', `/rooms/${stay}`, toolCall?.id);
      held = true;
      return 'Held';
    },
    {
      name: 'holdRoom',
      description: 'Holds a room for the stay.',
      schema: z.object({ beds: z.int().min(1).max(4) }),
    },
  );
  const model = new ChatOpenAI({
    model: process.env.MODEL_NAME ?? 'scripted',
    apiKey: process.env.MODEL_API_KEY ?? 'none',
    configuration: { baseURL: process.env.MODEL_URL },
    timeout: 30_000,
    // Temporal retries the activity, so LangChain's own six retries are off.
    maxRetries: 0,
  }).bindTools([holdRoom]);

  const agent = new StateGraph(MessagesAnnotation)
    .addNode('model', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    // By default a tool's failure goes to the model, which would try again at once.
    .addNode('tools', new ToolNode([holdRoom], { handleToolErrors: false }))
    .addEdge(START, 'model')
    .addConditionalEdges('model', toolsCondition)
    .addEdge('tools', 'model')
    .compile();
  const messages = [{ role: 'user', content: `Hold a double room for the stay ${stay}.` }];
  await agent.invoke({ messages }, { recursionLimit: 10 });
  if (!held) throw new Error('The agent held no room');
}
