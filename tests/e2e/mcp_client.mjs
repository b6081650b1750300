// The official MCP client, driven by lines of JSON: node mcp_client.mjs SDK-FOLDER MODE PROGRAM.
// It checks every result against the protocol's schema and against the tool's own.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [folder, mode, command] = process.argv.slice(2);
const load = createRequire(`${folder}/`);
const { Client } = load("@modelcontextprotocol/client");
const { StdioClientTransport } = load("@modelcontextprotocol/client/stdio");

const say = (message) => console.log(JSON.stringify(message));
const client = new Client({ name: "test-client", version: "1" }, { versionNegotiation: { mode } });
const transport = new StdioClientTransport({ command, args: ["mcp"], env: process.env });
client.onerror = (error) => say({ fault: String(error) });
await client.connect(transport);
say({
  version: client.getNegotiatedProtocolVersion(),
  pid: transport.pid,
  tools: (await client.listTools()).tools,
});

const open = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const { id, name, args, cancel } = JSON.parse(line);
  if (cancel) {
    open.get(cancel).abort();
    continue;
  }
  open.set(id, new AbortController());
  const onprogress = (progress) => say({ id, progress });
  client
    .callTool({ name, arguments: args }, { signal: open.get(id).signal, onprogress, timeout: 1e6 })
    .then(
      (result) => say({ id, result }),
      (error) => say({ id, error: { code: error.code, message: error.message } }),
    );
}
await client.close();
