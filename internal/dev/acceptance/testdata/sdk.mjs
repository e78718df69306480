// Drives a server with the official TypeScript SDK: node sdk.mjs COMMAND ARG...
// It prints the tool list, then answers each line {name, arguments} of its input with that call's result.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const load = createRequire(`${process.env.LEDGER_TEST_CLIENTS}/`);
const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");
const { ElicitRequestSchema } = load("@modelcontextprotocol/sdk/types.js");

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "typescript-sdk", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { decision: "go" } }));
await client.connect(new StdioClientTransport({ command, args }));

console.log(JSON.stringify({ ...(await client.listTools()), ...(await client.listPrompts()) }));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();
