// Makes the calls that stdin names, one JSON line each, with the official TypeScript client.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [version, mode, command, ...args] = process.argv.slice(2);
const options =
  mode === "legacy"
    ? { supportedProtocolVersions: [version] }
    : { versionNegotiation: { mode: { pin: version } } };
const client = new Client({ name: "quire-tests", version: "0" }, options);
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

// Once it has listed the tools, the client checks each result against its output schema.
const { tools } = await client.listTools();
const names = tools.map((tool) => tool.name);
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), names }));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();
